"""`stream-fim compare`: what differs between two sets of baskets."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from stream_fim.input.products import with_tables
from stream_fim.settings.comparing import CompareSettings
from stream_fim.settings.reading import ReadSettings


def compare(
    *files: Annotated[str, Parameter(allow_leading_hyphen=False, required=True)],
    settings: Annotated[CompareSettings | None, Parameter(name="*", group="Comparing")] = None,
    reading: Annotated[ReadSettings | None, Parameter(name="*", group="Input")] = None,
    format: Literal["table", "jsonl", "csv", "parquet"] | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    rows: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 10,
    report: Path | None = None,
    rejects: Path | None = None,
) -> None:
    """Rank the categories, products and pairs that differ between two sets of baskets.

    Parameters
    ----------
    files
        Files or folders, read as one. - is standard input.
    format
        The default follows the name of the output, or is table on a terminal and jsonl otherwise.
    output
        A file to write instead of standard output.
    rows
        How many of each kind a table on a terminal shows; 0 is all.
    report
        An HTML file to write: the differences, as one page.
    rejects
        A file to add rejected records to, each with its reason and its original text.
    """
    from stream_fim.cli.accounting import Rejects, account_lines, catalogue_lines, no_baskets
    from stream_fim.cli.destination import Destination, check_targets
    from stream_fim.cli.output import tell
    from stream_fim.cli.progress import progress_bar
    from stream_fim.cli.table import counted
    from stream_fim.oneshot.comparing.result import Comparison
    from stream_fim.oneshot.comparing.sides import SideLoader
    from stream_fim.oneshot.loading import feed_of

    sides = SideLoader(with_tables(settings or CompareSettings()))
    feed = feed_of(files, reading, sides.loading, originals=rejects is not None)
    destination, account = Destination(format, output, rows), sides.loader.account
    check_targets({"--output": output, "--report": report, "--rejects": rejects}, feed)
    with (
        Rejects(feed, rejects) as rejected,
        progress_bar(lambda: feed.progress, lambda: counted(account.read, "records")),
    ):
        sides.load(feed, rejected.add)
    tell("\n".join(account_lines(feed, account, rejected)))
    if not sides.loader.database.baskets:
        raise no_baskets(account)
    for line in catalogue_lines(sides.loader.catalogue):
        tell(line)
    comparison = Comparison(sides)
    if report is not None:
        report.write_text(comparison.report(), encoding="utf-8")
    destination.write_comparison(comparison)
    tell(f"Found {repr(comparison).strip('<>')}.")
