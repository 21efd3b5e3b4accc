"""Programs that run inside the room, on any Python from 3.6. They import nothing from depgap.

That version cannot postpone annotations, so those that it could not evaluate are in quotes.
"""
