"""`stream-fim inspect`: what a state folder holds, and whether it is right."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from stream_fim.cli.options import Format
from stream_fim.errors import StreamFimError, UsageError

_MINERS_KEY = re.compile(rb"(shard/\d+/)?(m/.*)", re.DOTALL)


def inspect(
    *,
    state: Path,
    verify: Annotated[bool, Parameter(negative=())] = False,
    patterns: Annotated[bool, Parameter(negative=())] = False,
    format: Format = None,
) -> None:
    """Show a stored window, and check it. This is safe beside a running worker or replay.

    Parameters
    ----------
    state
        The state folder of a worker or a replay.
    verify
        Mine the stored baskets again with another algorithm, and fail if the engine's result,
        or what was published, differs.
    patterns
        Show each scope's itemsets, rules and open alerts too.
    """
    import msgspec

    from stream_fim.cli.output import Printer, counted, tell
    from stream_fim.miner import Miner
    from stream_fim.oneshot.verify import differences
    from stream_fim.state import load_state, stored_settings

    printer, scopes, wrong, told = Printer(format, rows=None), 0, 0, None
    for entries in _entries_by_miner(state):
        try:
            if (settings := stored_settings(entries)) is None:
                continue
            miner, (_, stored) = Miner.restore(settings, entries), load_state(entries)
        except (msgspec.DecodeError, KeyError) as error:
            raise StreamFimError(f"the state in {state} is damaged: {error!r}") from None
        assert miner.shape is not None
        given = settings.given | {"window": miner.shape.window, "slide": miner.shape.slide}
        if given != told:
            told = given
            tell(f"Settings: {', '.join(f'{name} {_shown(v)}' for name, v in given.items())}.")
        for name, scope in sorted(miner.scopes.items()):
            printer.print(scope.snapshot() if patterns else [scope.summary()])
            found = list(differences(miner, scope, stored[name])) if verify else []
            for difference in found:
                tell(f"In {name}, {difference}.")
            scopes, wrong = scopes + 1, wrong + bool(found)
    if not scopes:
        raise UsageError(f"{state} holds no stored window")
    if wrong:
        raise StreamFimError(f"the recount differs in {wrong:,} of {counted(scopes, 'scopes')}")
    if verify:
        tell(f"Verified {counted(scopes, 'scopes')}: a recount by Eclat agrees.")


def _entries_by_miner(folder: Path) -> list[list[tuple[bytes, bytes]]]:
    """A replay has one miner. A worker has one for each of its shards, under a prefix."""
    from stream_fim.store.rocks import Store

    entries = defaultdict(list)
    with Store(folder, read_only=True) as store:
        for key, value in store.entries():
            if match := _MINERS_KEY.fullmatch(key):
                entries[match[1]].append((match[2], value))
    return list(entries.values())


def _shown(value: Any) -> str:
    return ",".join(map(str, value)) if type(value) in (list, tuple) else str(value)
