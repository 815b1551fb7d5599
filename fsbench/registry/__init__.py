"""Finding plugins by name, and the hooks that they can answer."""
