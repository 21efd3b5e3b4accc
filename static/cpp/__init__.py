"""Reads C and C++ projects."""
