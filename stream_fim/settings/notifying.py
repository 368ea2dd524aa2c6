"""Whom `notify` tells, and of which incidents."""

from dataclasses import dataclass, field

from stream_fim.errors import UsageError
from stream_fim.settings import values


@dataclass(frozen=True, kw_only=True)
class NotifySettings:
    to: tuple[str, ...] = field(default=(), repr=False)
    """An Apprise address for chat, e-mail or a webhook. Can repeat.
    Give one with a secret as STREAM_FIM_TO: other users of a machine can read flags."""
    alertmanager: tuple[str, ...] = field(default=(), repr=False)
    """An Alertmanager, such as http://alertmanager:9093. Repeat it for each one of a cluster."""
    min_impact: int = 0
    """The fewest baskets that an incident must have gained or lost."""
    only: tuple[str, ...] = ()
    """A scope whose alerts count, such as all or store=s12. Can repeat. The default is any."""

    def __post_init__(self) -> None:
        if not (self.to or self.alertmanager):
            raise UsageError("notify needs somebody to tell; give --to or --alertmanager")
        values.whole("min_impact", self.min_impact)
        for scope in self.only:
            if scope != "all" and not all(scope.partition("=")):
                raise UsageError("only takes a scope, such as all or store=s12")

    def covers(self, scope: str) -> bool:
        return not self.only or scope in self.only
