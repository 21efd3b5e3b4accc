"""Debian packages: those that a project declares, and which one has a given file."""
