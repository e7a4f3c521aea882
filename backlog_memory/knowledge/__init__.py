"""What outlives a task: knowledge files, the three tiers of facts, and rules."""
