"""From how the sensors have moved, to the likely cause and what to check."""
