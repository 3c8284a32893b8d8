"""Trends in the measures of mechanical health, from a handful of samples each, and what they point to."""
