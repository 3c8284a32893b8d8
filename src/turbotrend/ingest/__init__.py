"""From files as people have them to Logs and tables."""
