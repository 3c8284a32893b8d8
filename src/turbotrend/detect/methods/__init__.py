"""The trend tests. Each module has `METHODS`, which maps names to functions that make a `Method`."""
