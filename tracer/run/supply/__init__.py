"""Meets the needs of an attempt, as a patient person would. `provisions` has the record and `planner` the decision."""
