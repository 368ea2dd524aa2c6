"""The stored format: its version, its keys, and which settings a stored window can serve.

Every value is MessagePack, and arrays in it are little-endian::

    m/state                         MinerState
    m/settings                      those that are not at their defaults, with any taxonomy
    m/SCOPE \\0 scope                ScopeState: the slide's number and the threshold
    m/SCOPE \\0 window               which block is open
    m/SCOPE \\0 items/PAGE           the names of a range of item numbers
    m/SCOPE \\0 part/N               baskets of one block, in the window or waiting for a slide
    m/SCOPE \\0 itemsets/N           a log of the published figures; also rules/N and negatives/N
    m/SCOPE \\0 alert/ID             an open alert; episode/ID is what a settled one leaves
    m/SCOPE \\0 visits/N             with sequences: baskets of one block, times and customer hashes
    m/SCOPE \\0 sequences/...        the last refresh, and what it left published
"""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from stream_fim.errors import UsageError
from stream_fim.journal import PREFIX, Stored
from stream_fim.settings.dimensions import HOUR, WEEKDAY
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.settings.values import Span
from stream_fim.windows.calendar import Calendar

FORMAT = 1
STATE_KEY, SETTINGS_KEY = "state", "settings"


class _Versioned(msgspec.Struct):
    format: int


class MinerState(_Versioned):
    timed: bool
    window: int
    fixed: dict[str, str]
    """The settings that decided what was stored, and so cannot change."""
    time_ms: int | None
    held: bytes | None
    """The packed records that wait for a jump in time to be confirmed."""

    def check(self, settings: StreamSettings) -> None:
        shape, window = settings.shape(self.timed), Span(self.window, self.timed)
        wanted = fixed_settings(settings, shape)
        conflicts = [(name, v, wanted[name]) for name, v in self.fixed.items() if wanted[name] != v]
        if shape.timed != self.timed or shape.window.size > self.window:
            conflicts.insert(0, ("window", str(window), str(shape.window)))
        for name, stored, given in conflicts:
            raise UsageError(
                f"the stored window was made with {name} {stored} and cannot serve {name} {given}; "
                "go back to that setting, or start again with a new state"
            )


def fixed_settings(settings: StreamSettings, shape: Shape) -> dict[str, str]:
    basis = Calendar(shape.slide.size, settings.zone).basis if shape.timed else "UTC"
    return {
        "slide": str(shape.slide),
        "scope": settings.scope or "none",
        "case_sensitive": "on" if settings.case_sensitive else "off",
        "attributes": ",".join(sorted(settings.binnings)) or "none",
        "timezone": settings.zone.key if {HOUR, WEEKDAY} & settings.binnings.keys() else basis,
    }


def stored_settings(entries: Iterable[tuple[bytes, bytes]]) -> StreamSettings | None:
    """The settings of the miner that wrote the entries, or None if none has."""
    state, scopes = load_state(entries)
    return None if state is None else StreamSettings(**scopes[""].take(SETTINGS_KEY))


def scope_prefix(name: str) -> bytes:
    return name.encode() + b"\0"


def load_state(
    entries: Iterable[tuple[bytes, bytes]],
) -> tuple[MinerState | None, dict[str, Stored]]:
    """The miner's state, and each scope's entries. Keys of other owners are passed over.

    The miner's further entries are under the name "".
    """
    state = None
    scopes: dict[str, Stored] = defaultdict(Stored)
    for key, value in entries:
        if key == PREFIX + STATE_KEY.encode():
            stored_format = msgspec.msgpack.decode(value, type=_Versioned).format
            if stored_format > FORMAT:
                raise UsageError(
                    f"the stored window has format {stored_format}, and this version reads up to "
                    f"{FORMAT}; upgrade stream-fim"
                )
            state = msgspec.msgpack.decode(value, type=MinerState)
        elif key.startswith(PREFIX):
            scope, _, name = key.removeprefix(PREFIX).decode().rpartition("\0")
            scopes[scope][name] = value
    return state, scopes
