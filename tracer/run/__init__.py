"""The run: attempts at an entry point, why each stopped, and what to try next. The same for every ecosystem."""
