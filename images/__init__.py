"""The recipes of the base images."""
