"""Running a project in a clean room, joining the evidence and telling the result."""
