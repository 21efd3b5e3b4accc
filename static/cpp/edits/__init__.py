"""Adds and removes the declarations of a CMake project."""
