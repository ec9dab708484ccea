"""Plots, on screen or off."""
