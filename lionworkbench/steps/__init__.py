"""Extraction, resampling and feature selection."""

from lionworkbench.steps.selection import Select as Select
