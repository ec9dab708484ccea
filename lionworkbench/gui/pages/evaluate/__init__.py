"""Which model is best, how sure that is, and where it goes wrong."""
