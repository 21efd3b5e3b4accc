"""Reading a project: its manifests, its source and the names in both. Starts no process."""
