"""Reads Makefiles without running make."""
