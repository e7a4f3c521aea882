"""The memory section of a pull request, and checking what one claims."""
