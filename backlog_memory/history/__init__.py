"""What commits mean: whose they are, the order in which they landed, and what happened to each file."""
