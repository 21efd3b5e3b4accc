"""Scripts that run inside a room's Node."""
