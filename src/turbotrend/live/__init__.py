"""The monitor on a stream of rows: decoded, put in order, and saved as it goes."""
