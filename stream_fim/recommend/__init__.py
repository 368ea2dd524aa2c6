"""What to offer with a basket."""
