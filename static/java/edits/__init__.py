"""Edits a pom.xml, or a Gradle script and its version catalog."""
