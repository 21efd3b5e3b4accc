"""Builds the table of Python distribution names."""
