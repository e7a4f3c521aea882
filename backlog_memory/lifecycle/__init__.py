"""Moving and joining memories, so that each is where its task's state says."""
