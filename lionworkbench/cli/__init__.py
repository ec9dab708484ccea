"""Arguments to API calls, and their results to text or JSON."""
