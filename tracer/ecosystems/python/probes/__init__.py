"""Programs that run inside the room, on any Python from 3.7. They import nothing from depgap."""
