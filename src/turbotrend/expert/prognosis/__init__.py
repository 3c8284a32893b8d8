"""What is left: margins, the time to a limit, and remaining life."""
