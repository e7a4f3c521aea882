"""Settling memories after a merge, where no merge driver could."""
