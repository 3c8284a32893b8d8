"""A simulated twin-turboshaft helicopter: its engines, missions, sensors and faults."""
