"""`stream-fim backtest`: how often the offers would have been right on past sales."""

from math import sqrt
from typing import Annotated

from cyclopts import Parameter, validators

from stream_fim.cli.options import Format, Mining
from stream_fim.errors import UsageError
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.sequences import CUSTOMER
from stream_fim.settings.stream import StreamSettings


def backtest(
    *files: Annotated[str, Parameter(allow_leading_hyphen=False, required=True)],
    settings: Mining = None,
    reading: Annotated[ReadSettings | None, Parameter(name="*", group="Input")] = None,
    format: Format = None,
    offers: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1000))] = 10,
    history: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Hide one product from each later basket, and count how often it would have been offered.

    Parameters
    ----------
    files
        Files or folders, read as one feed in time order. - is standard input.
    offers
        How many offers to make for a basket.
    history
        Try also with what the basket's customer bought in the window before.
    """
    import json
    import sys

    from stream_fim.cli.accounting import Rejects, account_lines
    from stream_fim.cli.output import tell
    from stream_fim.cli.progress import progress_bar
    from stream_fim.cli.table import counted
    from stream_fim.input.files.reader import read_files
    from stream_fim.input.products import with_tables
    from stream_fim.oneshot.backtest import SELLERS, Backtest

    settings = with_tables(settings or StreamSettings())
    fields = tuple(dict.fromkeys(settings.fields + (CUSTOMER,) * history))
    feed = read_files(
        files,
        reading,
        zone=settings.timezone,
        fields=fields,
        case_sensitive=settings.case_sensitive,
    )
    test = Backtest(settings, offers, history)
    with (
        Rejects(feed, None) as rejected,
        progress_bar(lambda: feed.progress, lambda: counted(test.stream.account.read, "records")),
    ):
        for batch in feed:
            for events in test.add(batch):
                rejected.add(events)
        rejected.add(test.stream.flush())
    tell("\n".join(account_lines(feed, test.stream.account, rejected)))
    score = test.full if test.full.tried else test.filling
    if not score.tried:
        raise UsageError(
            "there is nothing to try: no basket of two or more products comes after the first "
            "slides; give more sales, or a shorter --window"
        )
    when = "after the first window" if test.full.tried else "while the first window filled"
    tell(f"Hid one product from each of {counted(score.tried, 'baskets')} {when}.")
    rates = score.rates()
    for model, rate in rates.items():
        if (format or ("table" if sys.stdout.isatty() else "jsonl")) == "jsonl":
            row = {"model": model, "offers": offers, "baskets": score.tried}
            print(json.dumps(row | {"hits": score.hits[model], "hit_rate": rate}))
            continue
        margin = 1.96 * sqrt(rate * (1 - rate) / score.tried)
        times = f", {rate / rates[SELLERS]:.2f} times best sellers" if rates[SELLERS] else ""
        print(f"{model:<33}{rate:>6.1%} (within {margin:.1%}){times * (model != SELLERS)}")
