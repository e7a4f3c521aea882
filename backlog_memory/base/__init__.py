"""Text, files, times and errors: what every other room stands on."""
