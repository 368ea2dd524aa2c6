"""`stream-fim inspect`: what a state folder holds, and whether it is right."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from stream_fim.cli.options import Format
from stream_fim.errors import DamagedState, StreamFimError, UsageError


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
    from stream_fim.checkpointing.journal import Journal
    from stream_fim.cli.output import Printer, tell
    from stream_fim.cli.table import counted
    from stream_fim.oneshot.verify import differences
    from stream_fim.settings.catalogue import TABLES
    from stream_fim.state.format import load_state, settings_in
    from stream_fim.state.rocksdb import Store
    from stream_fim.streaming.folders import copies_in, damaged
    from stream_fim.streaming.stream import Stream

    printer, scopes, wrong, told = Printer(format, rows=None), 0, 0, None
    with Store(state, read_only=True) as store:
        for copy in copies_in(store):
            try:
                _, stored = load_state(copy, Journal(kept=False, reader=copy.get))
            except DamagedState as damage:
                raise damaged(store, copy.shard, damage) from None
            if (settings := settings_in(stored)) is None:
                continue
            stream = Stream.restore(settings, copy, copy.get)
            assert stream.shape is not None
            given = settings.stored | {"window": stream.shape.window, "slide": stream.shape.slide}
            given |= {n: counted(len(given[n]) - 1, "rows") for n in TABLES if n in given}
            if given != told:
                told = given
                tell(f"Settings: {', '.join(f'{name} {_shown(v)}' for name, v in given.items())}.")
            for name, scope in sorted(stream.scopes.items()):
                printer.print(scope.snapshot() if patterns else [scope.summary()])
                found = list(differences(stream, scope, stored[name])) if verify else []
                for difference in found:
                    tell(f"In {name}, {difference}.")
                scopes, wrong = scopes + 1, wrong + bool(found)
    if not scopes:
        raise UsageError(f"{state} holds no stored window")
    if wrong:
        raise StreamFimError(f"the recount differs in {wrong:,} of {counted(scopes, 'scopes')}")
    if verify:
        tell(f"Verified {counted(scopes, 'scopes')}: a recount by Eclat agrees.")


def _shown(value: Any) -> str:
    return ",".join(map(str, value)) if type(value) in (list, tuple) else str(value)
