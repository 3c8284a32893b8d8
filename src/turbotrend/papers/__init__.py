"""The two papers' experiments, repeated on simulated data, with what each paper reports beside what we find."""
