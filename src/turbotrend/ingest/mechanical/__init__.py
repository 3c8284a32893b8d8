"""Tables of mechanical health: oil analyses, run-downs, starts, vibration surveys and chip findings."""
