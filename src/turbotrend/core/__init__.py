"""Plain data that every layer shares: channels, logs, profiles and findings."""
