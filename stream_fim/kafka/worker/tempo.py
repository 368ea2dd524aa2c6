"""How often a worker polls: seldom on a live feed, until a block is due to close."""

import time

_CALM_S, _CLOSING_S = 1, 0.1
_OVERDUE_S = 4
"""A block that is open for so long past its time waits for more than a silent partition."""


class Tempo:
    """Polls cost more CPU than a chain's baskets do, and between slides nothing waits for them."""

    def __init__(self) -> None:
        self.due_s = 0.0
        """When a block can next close, by the wall clock. In the past if that is at any moment."""

    def wait_s(self, usual_s: float) -> float:
        """How long the next poll may wait, given its wait on any other feed. Any thread can ask."""
        left_s = self.due_s - time.time()
        return usual_s if left_s < -_OVERDUE_S else min(max(left_s, _CLOSING_S), _CALM_S)
