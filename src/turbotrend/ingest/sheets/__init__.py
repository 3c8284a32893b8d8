"""Tables of typed readings: their rows, their copies, and the events in their remarks."""
