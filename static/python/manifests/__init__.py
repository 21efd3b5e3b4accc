"""One reader for each manifest format."""
