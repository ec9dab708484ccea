"""Parameter tuning."""
