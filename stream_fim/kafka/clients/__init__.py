"""Kafka's clients, set up as this product needs them."""
