"""Entries from strangers: writing them, verifying them, and attesting to the result."""
