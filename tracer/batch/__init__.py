"""Many projects at once: finding them, auditing them, storing the results and telling what changed."""
