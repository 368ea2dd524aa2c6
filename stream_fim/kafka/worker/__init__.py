"""The worker: see `group` for its topology."""
