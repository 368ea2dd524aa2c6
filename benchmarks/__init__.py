"""Each module's `run` yields comparisons with a peer or a baseline measured in the same run."""
