"""`check` and `run` over a folder."""
