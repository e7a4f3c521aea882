"""What runs inside git: our hooks, the entries for hook runners, and the merge driver."""
