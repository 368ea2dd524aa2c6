"""`stream-fim replay`: the miner over files, with no broker."""

from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import Annotated

from cyclopts import Parameter

from stream_fim.cli.options import Format, Mining
from stream_fim.input.products import with_tables
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.web.settings import WebSettings


def replay(
    *files: Annotated[str, Parameter(allow_leading_hyphen=False, required=True)],
    settings: Mining = None,
    reading: Annotated[ReadSettings | None, Parameter(name="*", group="Input")] = None,
    format: Format = None,
    rejects: Path | None = None,
    state: Path | None = None,
    serve: Annotated[bool, Parameter(negative=())] = False,
    web: Annotated[WebSettings | None, Parameter(name="*", group="Dashboard")] = None,
) -> None:
    """Slide a window over files, and print what changes.

    Parameters
    ----------
    files
        Files or folders, read as one feed in time order. - is standard input.
    rejects
        A file to add rejected records to, each with its reason and its original text.
    state
        A folder that keeps the window, so that a later run carries on from it.
    serve
        Show the dashboard too, and go on serving it when the files end.
    """
    from stream_fim.cli.accounting import Rejects
    from stream_fim.cli.output import Printer, tell
    from stream_fim.cli.progress import progress_bar
    from stream_fim.cli.summary import tell_summary
    from stream_fim.cli.table import counted
    from stream_fim.input.files.reader import read_files
    from stream_fim.native.precompiling import before_streaming
    from stream_fim.state.rocksdb import Store
    from stream_fim.streaming.replay import Replay, Sink
    from stream_fim.web import archive

    started = perf_counter()
    settings = with_tables(settings or StreamSettings())
    before_streaming()
    feed = read_files(
        files,
        reading,
        zone=settings.timezone,
        fields=settings.fields,
        case_sensitive=settings.case_sensitive,
        originals=rejects is not None,
    )
    with ExitStack() as stack:
        rejected = stack.enter_context(Rejects(feed, rejects))
        sinks: list[Sink] = [Printer(format).print, rejected.add]
        store = stack.enter_context(Store(state)) if state else None
        run = Replay(feed, settings, store, sinks)
        page = archive.Archive(charts=serve)

        def keep_page() -> None:
            if store:
                page.restore(store.entries(archive.PREFIX))
                run.also_stored = page.changes

        if serve:
            from stream_fim.web.server import Server

            model = page.model if store else None
            server = stack.enter_context(Server(web or WebSettings(), "catching_up", model))
            server.apply(run.stream.snapshot())
            keep_page()
            server.set_state("live")
            tell(f"The dashboard is at {server.url}")
            sinks.append(server.apply)
        elif store:
            for scope in run.stream.scopes.values():
                page.apply([*scope.alerts.open_alerts(), scope.summary()])
            keep_page()
            sinks.append(page.apply)
        with progress_bar(
            lambda: run.progress, lambda: counted(run.stream.account.read, "records")
        ):
            run.run()
        tell_summary(run, rejected, perf_counter() - started)
        if serve:
            server.wait()
