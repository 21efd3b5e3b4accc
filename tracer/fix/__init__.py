"""`fix`: a patch for each project, tried in a fresh room."""
