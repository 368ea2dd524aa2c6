"""How sure, and how large, a shift must be to raise an alert."""

from dataclasses import dataclass

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Setting, Settings, setting


@dataclass(kw_only=True, eq=False)
class AlertSettings(Settings):
    alert_fdr: Setting[float | str, float] = setting(0.02, values.number, at_most=1)
    """The false-discovery rate of alerts. If nothing changes, it bounds the chance of any alert,
    in all the stores together, during half a window or, if that is given, one recent stretch."""
    min_shift: Setting[float | str, float] = setting(0.25, values.number)
    """The least change worth an alert: 0.25 is 1.25 times as high, or as low."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alert_fdr == 0:
            raise UsageError("alert_fdr must be above 0; for no alerts, leave them out of emit")
