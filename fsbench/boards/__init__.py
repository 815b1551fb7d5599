"""From records to leaderboards. Needs no data, weights or torch."""
