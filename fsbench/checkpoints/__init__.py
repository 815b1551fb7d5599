"""Loading the checkpoints that users bring, whatever trained them."""
