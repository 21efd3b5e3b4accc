"""From finding to fix: the working layer, verified patches and version drift."""
