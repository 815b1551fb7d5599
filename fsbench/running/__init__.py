"""Carrying out a suite's plan, and turning its results into records."""
