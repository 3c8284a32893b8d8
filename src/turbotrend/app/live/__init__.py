"""Where live rows come from, and where their alerts go."""
