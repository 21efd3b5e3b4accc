"""Packages that a library loads on the project's behalf, with no import in the project to show for it."""
