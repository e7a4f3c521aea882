"""The rules that find secrets and personal data, one kind of evidence in each file."""
