"""From a dataset's splits to ordered, fingerprinted and decoded images."""
