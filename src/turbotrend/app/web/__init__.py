"""The dashboard: pages for people, over a JSON API."""
