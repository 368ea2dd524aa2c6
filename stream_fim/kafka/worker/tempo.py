"""How often a worker polls: seldom on a live feed, until a block is due to close."""

import time

_CALM_S = 1


class Tempo:
    """Polls cost more CPU than a chain's baskets do, and between slides nothing waits for them."""

    def __init__(self) -> None:
        self.due_s = 0.0
        """When a block can next close, by the wall clock. In the past if that is at any moment."""

    def wait_s(self, least_s: float) -> float:
        """How long the next poll may wait. Any thread can ask."""
        return min(max(self.due_s - time.time(), least_s), _CALM_S)
