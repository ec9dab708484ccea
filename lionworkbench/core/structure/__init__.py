"""How rows depend on each other: copies, repeated subjects and time."""
