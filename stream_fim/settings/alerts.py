"""How sure, and how large, a shift must be to raise an alert."""

from dataclasses import dataclass
from functools import cached_property

from stream_fim.errors import UsageError
from stream_fim.settings import values


@dataclass(frozen=True, kw_only=True)
class AlertSettings:
    alert_fdr: float | str = 0.02
    """The false-discovery rate of alerts. If nothing changes, it bounds the chance
    of any alert in one scope during one recent stretch."""
    min_shift: float | str = 0.25
    """The least change worth an alert: 0.25 is 1.25 times as high, or as low."""

    @cached_property
    def false_discoveries(self) -> float:
        rate = float(values.exact("alert_fdr", self.alert_fdr, at_most=1))
        if rate == 0:
            raise UsageError("alert_fdr must be above 0; for no alerts, leave them out of emit")
        return rate

    @cached_property
    def least_ratio(self) -> float:
        return 1 + float(values.exact("min_shift", self.min_shift))
