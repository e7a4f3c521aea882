"""Training the picker of reasons."""
