"""Probes for C and C++ builds."""
