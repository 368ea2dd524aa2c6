"""What became of every record."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Account:
    counted: int = 0
    tallied: Counter[str] = field(default_factory=Counter)
    """By reason: `empty`, `duplicate`, `not_a_sale` or `voided`."""
    rejected: Counter[str] = field(default_factory=Counter)
    """By reason."""

    @property
    def read(self) -> int:
        return self.counted + self.tallied.total() + self.rejected.total()
