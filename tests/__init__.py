"""A regular package, so that a `tests` folder installed by a dependency cannot take its place."""
