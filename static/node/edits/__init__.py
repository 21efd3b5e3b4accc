"""Edits package.json, and the overrides of npm, pnpm and Yarn."""
