"""Edits manifests as text, so that everything but the intended entries stays as it was."""
