"""Java: build with Maven or Gradle, run the main class, and read the class-load log."""
