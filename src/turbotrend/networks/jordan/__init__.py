"""The Jordan network with stack memory, its rivals and its trainers (Vladov and others, 2022)."""
