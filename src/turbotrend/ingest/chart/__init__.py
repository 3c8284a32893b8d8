"""From the maker's chart, typed in as a table, to a `Chart`."""
