"""Draws the report as HTML or as a PDF."""
