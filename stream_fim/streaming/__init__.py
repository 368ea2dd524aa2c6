"""A stream of baskets through its scopes: the state machine behind `Miner` and the worker."""
