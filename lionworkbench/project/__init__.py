"""The work as one immutable value, with its history and its files."""
