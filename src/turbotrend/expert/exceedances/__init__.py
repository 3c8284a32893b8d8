"""Limits, ratings and starts, checked on raw rows."""
