"""Extraction, resampling and feature selection."""
