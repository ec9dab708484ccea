"""Feature scores."""
