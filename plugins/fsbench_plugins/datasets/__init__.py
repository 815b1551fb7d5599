"""Public datasets, and readers for the user's own."""
