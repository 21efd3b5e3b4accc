"""Requests each route of a server that listens in the room."""
