"""Operators that design a training set."""
