"""Builds, runs and traces C and C++ projects."""
