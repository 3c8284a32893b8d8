"""Whose a log is, and what kind of engine it records."""
