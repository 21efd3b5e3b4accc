"""What an ecosystem is, and which ones there are."""
