"""The episodic protocol: drawing N-way K-shot episodes and scoring a method on them."""
