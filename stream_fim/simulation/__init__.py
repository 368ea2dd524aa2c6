"""A simulated chain of shops, for the demo and for trials."""
