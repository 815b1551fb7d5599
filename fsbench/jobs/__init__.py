"""The cached stages of a run: decode, train, embed, evaluate."""
