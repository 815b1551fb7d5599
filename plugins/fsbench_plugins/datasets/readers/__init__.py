"""The layouts that datasets come in. Each is read here once, for every dataset that uses it."""
