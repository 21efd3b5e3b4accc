"""Finds the modules that one source file names."""
