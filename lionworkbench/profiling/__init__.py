"""What a table holds and what is wrong with it: column profiles, row matching and the health list."""
