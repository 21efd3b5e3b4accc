"""Installing, running and tracing Python projects."""
