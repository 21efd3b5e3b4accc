"""Files that Java's rooms read."""
