"""The Explore page: linked plots of the table."""
