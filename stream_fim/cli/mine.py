"""`stream-fim mine`: one answer for all the baskets."""

from pathlib import Path
from time import perf_counter
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from stream_fim.errors import UsageError
from stream_fim.input.products import with_tables
from stream_fim.settings import values
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import OUTPUTS


def mine(
    *files: Annotated[str, Parameter(allow_leading_hyphen=False, required=True)],
    settings: Annotated[MineSettings | None, Parameter(name="*", group="Mining")] = None,
    reading: Annotated[ReadSettings | None, Parameter(name="*", group="Input")] = None,
    emit: tuple[str, ...] = (),
    format: Literal["table", "jsonl", "csv", "parquet"] | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    rows: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 20,
    report: Path | None = None,
    thresholds: Annotated[bool, Parameter(negative=())] = False,
    rejects: Path | None = None,
) -> None:
    """Mine files once, with no window.

    Parameters
    ----------
    files
        Files or folders, mined as one. - is standard input.
    emit
        itemsets, rules, or by default both.
    format
        The default follows the name of the output, or is table on a terminal and jsonl otherwise.
    output
        A file to write instead of standard output.
    rows
        How many itemsets and how many rules a table on a terminal shows; 0 is all.
    report
        An HTML file to write: the dashboard's views of the rules, as one page.
    thresholds
        Show how many itemsets and rules each support would give, instead of mining.
    rejects
        A file to add rejected records to, each with its reason and its original text.
    """
    from stream_fim.cli import mine_summary
    from stream_fim.cli.accounting import Rejects, account_lines, catalogue_lines, no_baskets
    from stream_fim.cli.destination import Destination, check_targets
    from stream_fim.cli.output import tell
    from stream_fim.cli.progress import progress_bar
    from stream_fim.cli.table import counted
    from stream_fim.oneshot.advice import Advisor
    from stream_fim.oneshot.algorithms.job import Progress
    from stream_fim.oneshot.findings import patterns_of
    from stream_fim.oneshot.loading import Loader, feed_of
    from stream_fim.oneshot.result import Result

    started, settings = perf_counter(), with_tables(settings or MineSettings())
    asked = values.choices("emit", emit, OUTPUTS)  # A shared file may name a stream's too.
    if asked and not {"itemsets", "rules"} & set(asked):
        raise UsageError("mine can emit itemsets and rules only")
    feed = feed_of(files, reading, settings, originals=rejects is not None)
    destination = Destination(format, output, rows)
    check_targets({"--output": output, "--report": report, "--rejects": rejects}, feed)
    loader, progress = Loader(settings), Progress()
    with (
        Rejects(feed, rejects) as rejected,
        progress_bar(lambda: feed.progress, lambda: counted(loader.account.read, "records")),
    ):
        loader.load(feed, rejected.add)
    tell("\n".join(account_lines(feed, loader.account, rejected)))
    if not loader.database.baskets:
        raise no_baskets(loader.account, feed)
    for line in catalogue_lines(loader.catalogue):
        tell(line)
    mining = progress_bar(lambda: progress.share, lambda: progress.stage)
    if thresholds:
        advisor = Advisor(loader.database, loader.catalogue, settings)
        with mining:
            trials = advisor.frame()
        destination.write_thresholds(trials, advisor.max_patterns)
        return
    result = Result(
        patterns_of(loader.database, loader.catalogue, settings, progress), loader.account
    )
    with mining:
        sizes = mine_summary.sizes(result, asked, needs_rules=report is not None)
    if report is not None:
        mine_summary.write_report(result, report, ", ".join(Path(file).name for file in files))
    destination.write(result, sizes, loader.catalogue)
    too_few = result.settings.select != settings.select
    tell("\n".join(mine_summary.summary(result, sizes, perf_counter() - started, too_few)))
