"""Results for an analyst: as data frames, as brief text and HTML, and as plotly figures."""
