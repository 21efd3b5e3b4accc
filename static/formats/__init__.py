"""One parser for each file format. Each keeps positions, so it serves both reading and editing."""
