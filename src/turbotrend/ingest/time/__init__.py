"""From dates and clocks to a time for each row."""
