"""Commits, files and lines through time, and the index that holds them. All its SQL is here."""
