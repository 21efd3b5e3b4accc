"""Reads CMake files without running CMake."""
