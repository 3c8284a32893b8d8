"""The Python function behind each command: paths or data frames in, typed results out."""
