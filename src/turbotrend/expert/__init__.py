"""What an engineer knows: limits, causes and forecasts."""
