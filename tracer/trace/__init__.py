"""The records of what a step did, and the readers of the logs that they come from."""
