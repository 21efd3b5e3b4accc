"""Java: Maven and Gradle builds, and the imports of JVM source."""
