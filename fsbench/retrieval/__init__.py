"""Retrieval: every test image searches all the others for its own class."""
