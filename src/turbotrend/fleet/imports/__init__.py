"""Taking logs and typed readings into a store."""
