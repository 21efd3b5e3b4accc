"""Which distribution provides which module, from a bundled table."""
