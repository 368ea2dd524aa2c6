"""What customers come back for: one product, and then another on a later visit."""
