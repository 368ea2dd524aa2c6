"""`compare`: what differs between two sets of baskets."""
