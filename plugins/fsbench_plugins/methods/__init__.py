"""Few-shot methods, one to a file."""
