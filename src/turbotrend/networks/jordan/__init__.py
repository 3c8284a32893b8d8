"""The Jordan network with stack memory, its rivals and its trainers, from the 2022 paper."""
