"""One module a command or group of commands. Each has a `register`, and imports heavy modules only when it runs."""
