"""From cells and headers to channels in canonical units."""
