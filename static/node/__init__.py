"""JavaScript and TypeScript: package.json, lock files, source and tool configuration."""
