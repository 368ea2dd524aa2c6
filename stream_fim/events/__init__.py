"""What changed since it was last published."""
