"""HTML pages: the templates, the look and the charts that reports and the dashboard share."""
