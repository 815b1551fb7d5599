"""Ways to score an episode."""
