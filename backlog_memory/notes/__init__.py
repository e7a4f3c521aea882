"""The `Note` type, a reader for each place where notes are written, and the picker of reasons in prose."""
