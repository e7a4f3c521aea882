"""What git and the hook runners call."""
