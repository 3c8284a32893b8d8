"""How each engine stands: the only place that sets a status, a rank, a figure or a sentence."""
