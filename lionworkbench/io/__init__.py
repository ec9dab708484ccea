"""Files and DataFrames to and from `Dataset`."""
