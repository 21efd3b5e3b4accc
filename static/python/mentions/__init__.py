"""Use that leaves no import: commands, settings and names in strings."""
