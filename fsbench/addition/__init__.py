"""Adding classes to a trained classifier: the protocol, and the call that extends a user's own model."""
