"""The joint detector: all channels of all of an aircraft's engines at once, inside a flight and across flights."""
