"""Which baskets are in the window: blocks, stream time and redeliveries."""
