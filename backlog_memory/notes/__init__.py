"""What someone learnt, wherever it was written down: the `Note` type, and a pure reader for each source."""
