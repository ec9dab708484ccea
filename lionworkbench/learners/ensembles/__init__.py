"""Committees of other learners."""
