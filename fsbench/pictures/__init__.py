"""Pictures that need features or images, and so are not part of a board."""
