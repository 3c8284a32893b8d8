"""The store that remembers a fleet: its logs, engines, maintenance and reviews."""
