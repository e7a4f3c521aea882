"""What goes out to agents, builders and reviewers: selected, masked, fitted to a budget and rendered."""
