"""The page on which people browse the notes."""
