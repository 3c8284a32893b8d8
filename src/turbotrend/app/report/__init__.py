"""The report that opens with no server and no network."""
