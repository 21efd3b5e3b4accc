"""Installing, building and running a Node project."""
