"""The cache of all that can be recomputed, and the digests that key it."""
