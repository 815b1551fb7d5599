"""Intervals, paired tests and ranks. NumPy and SciPy only."""
