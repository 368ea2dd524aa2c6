"""The stored format: its version, its keys, and which settings a stored window can serve.

Every value is MessagePack, and arrays in it are little-endian::

    m/state                         MinerState
    m/seal                          from format 2: checksums of all the others, and of the owner's
    m/settings                      those that are not at their defaults
    m/tables/N                      pages of the product table and the taxonomy, compressed
    m/time                          the clock's memory, and the block that slides count from
    m/ahead/N                       baskets ahead of stream time, for a scope that has not begun
    m/open/N                        lines that wait for the rest of their receipts
    m/lines/N                       lines of the receipts in the window; m/joiner counts the joins
    m/SCOPE \\0 scope                ScopeState: the slide's number and the threshold
    m/SCOPE \\0 window               which block is open
    m/SCOPE \\0 items/PAGE           the names of a range of item numbers
    m/SCOPE \\0 part/N               baskets and voids of one block, in the window or waiting
    m/SCOPE \\0 itemsets/N           a log of the published figures; also rules/N and negatives/N
    m/SCOPE \\0 findings/N           a log of the findings that have entered, before any filter
    m/SCOPE \\0 alert/ID             an open alert; episode/ID is what a settled one leaves
    m/SCOPE \\0 visits/N             with sequences: baskets of one block, times and customer hashes
    m/SCOPE \\0 related/KEY          a published list; related alone is the state of their upkeep
    m/SCOPE \\0 sequences/...        the last refresh, and what it left published
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from stream_fim.checkpointing.journal import PREFIX, Journal, Stored
from stream_fim.checkpointing.seal import SEAL_KEY
from stream_fim.errors import DamagedState, UsageError
from stream_fim.settings.dimensions import HOUR, WEEKDAY
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.settings.values import Span
from stream_fim.state import format_1 as unsealed
from stream_fim.state.settings import SETTINGS_KEY, take_settings
from stream_fim.windows.calendar import Calendar

FORMAT = 2
STATE_KEY = "state"
_Form = TypeVar("_Form")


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
    is_doubtful: bool = False
    """Whether every record so far had one item, so that they may be lines."""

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
    basis = Calendar(shape.slide.size, settings.timezone).basis if shape.timed else "UTC"
    return {
        "slide": str(shape.slide),
        "scope": settings.scope or "none",
        "case_sensitive": "on" if settings.case_sensitive else "off",
        "attributes": ",".join(sorted(settings.binnings)) or "none",
        "timezone": settings.timezone.key if {HOUR, WEEKDAY} & settings.binnings.keys() else basis,
    }


def stored_settings(entries: Iterable[tuple[bytes, bytes]]) -> StreamSettings | None:
    """The settings of the miner that wrote the entries, or None if none has."""
    return settings_in(load_state(entries)[1])


def settings_in(scopes: dict[str, Stored]) -> StreamSettings | None:
    return take_settings(scopes[""]) if SETTINGS_KEY in scopes[""] else None


def scope_prefix(name: str) -> bytes:
    return name.encode() + b"\0"


def load_state(
    entries: Iterable[tuple[bytes, bytes]], journal: Journal | None = None
) -> tuple[MinerState | None, dict[str, Stored]]:
    """The miner's state, and each scope's entries. Raises `DamagedState` unless they are whole.

    Give it all that checkpoints wrote, the owner's entries too, and it brings the journal's seal up
    to them. If that has a reader, the baskets are left on disk. The miner's further entries are
    under the name "".
    """
    journal = journal or Journal(kept=False)
    found, seal, sealed = {}, journal.seal, None
    for key, value in entries:
        if key == SEAL_KEY:
            sealed = value
        else:
            seal.note({key: value})
            is_left = journal.reader and key.rpartition(b"\0")[2].startswith(b"part/")
            found[key] = b"" if is_left else value
    packed = found.pop(PREFIX + STATE_KEY.encode(), None)
    stored_format = _decoded(packed, _Versioned, STATE_KEY).format if packed else None
    if stored_format and stored_format > FORMAT:
        raise UsageError(
            f"the stored window has format {stored_format}, and this version reads up to "
            f"{FORMAT}; upgrade stream-fim"
        )
    if sealed is not None:
        seal.check(sealed)
    elif stored_format not in (None, 1):
        raise DamagedState("it lacks its checksums")
    scopes: dict[str, Stored] = defaultdict(Stored)
    for key, value in found.items():
        if key.startswith(PREFIX):
            scope, _, name = key.removeprefix(PREFIX).decode(errors="replace").rpartition("\0")
            scopes[scope][name] = value
    for scope in filter(None, scopes) if journal.reader else ():
        scopes[scope].journal = journal.within(scope_prefix(scope))
    state = None if packed is None else _decoded(packed, MinerState, STATE_KEY)
    if sealed is None and (state or scopes):
        _check_unsealed(state, scopes)
    return state, scopes


def _check_unsealed(state: MinerState | None, scopes: dict[str, Stored]) -> None:
    if state is None or SETTINGS_KEY not in scopes[""]:
        raise DamagedState(f"it lacks the entry {SETTINGS_KEY if state else STATE_KEY!r}")
    _decoded(scopes[""][SETTINGS_KEY], dict[str, Any], SETTINGS_KEY)
    if state.held:
        unsealed.check_held(state.held)
    blocks = None if state.timed else state.window // int(state.fixed["slide"])
    for name in filter(None, scopes):
        unsealed.check_scope(name, scopes[name], state.fixed["case_sensitive"] == "on", blocks)


def _decoded(value: bytes, form: type[_Form], name: str) -> _Form:
    try:
        return msgspec.msgpack.decode(value, type=form)
    except ValueError:
        raise DamagedState(f"the entry {name!r} cannot be read") from None
