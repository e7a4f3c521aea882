"""What outlives a task: knowledge files, and the rules among them."""
