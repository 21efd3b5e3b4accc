"""Edits the Python manifests."""
