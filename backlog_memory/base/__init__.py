"""Files, text, time and errors."""
