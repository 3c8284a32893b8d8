"""From a maintenance log, typed in plain words, to the work that was done."""
