"""Trend detection: arrays in, alarms out."""
