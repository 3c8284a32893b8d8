"""Where a store keeps things: its database, its files and its backups."""
