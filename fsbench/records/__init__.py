"""Results as they are stored. Boards are built from these alone."""
