"""Text, files, times and errors: what every other package stands on."""
