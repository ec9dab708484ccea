"""The types that everything else is built on."""
