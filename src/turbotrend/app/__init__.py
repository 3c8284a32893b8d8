"""Commands, the report, the dashboard and live transports. No analysis happens here."""
