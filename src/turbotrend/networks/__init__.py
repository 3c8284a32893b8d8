"""The matrix network, the Jordan network, and their trainers."""
