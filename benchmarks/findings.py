"""What the default settings show on the public feeds: whether it holds, and how quiet it is.

Run it as ``python -m benchmarks.findings``. Pairs are scored at the end of each month that has
another after it. One holds if, in the next 28 days' baskets of up to 100 items, it sells together
at over 1.5 times chance: ``n(A) n(B) Σs(s-1) / (Σs)²`` for basket sizes s.
"""

import subprocess
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import kafka_rig
from benchmarks.harness import public_file
from stream_fim import Miner, mine, read
from stream_fim.baskets.batch import Batch
from stream_fim.events.types import Event, RuleEntered, RuleLeft, WindowClosed
from stream_fim.settings.values import DAY_MS, fold
from tests.kafka import rig

FEEDS = {
    "Complete Journey": "complete-journey/transactions.parquet",
    "Online Retail": "online-retail",
}
WINDOW_MS, WEEK_MS = 28 * DAY_MS, 7 * DAY_MS
Pair = frozenset[str]


def baskets_of(batch: Batch) -> list[set[str]]:
    names = [fold(name) for name in batch.names]
    return [{names[code] for code in codes} for codes in batch.items.tolist() if codes]


def between(batch: Batch, start_ms: int, end_ms: int) -> Batch:
    return batch.slice(*np.searchsorted(batch.times, [start_ms, end_ms]).tolist())


def month_ends(batch: Batch) -> list[int]:
    """Those with a whole window before them, and another after."""
    first, last = batch.times[[0, -1]].tolist()
    months = np.arange(*np.array([first, last + 31 * DAY_MS], "M8[ms]").astype("M8[M]"))
    ends = months.astype("M8[ms]").astype(np.int64).tolist()
    return [end for end in ends if first + WINDOW_MS <= end <= last - WINDOW_MS]


def pairs_of(rules: Iterable[tuple[list[str], list[str]]]) -> set[Pair]:
    return {frozenset(map(fold, left + right)) for left, right in rules if len(left) == 1}


def share_that_holds(pairs: set[Pair], later: list[set[str]]) -> float:
    later, holders = [basket for basket in later if len(basket) <= 100], {}
    for number, basket in enumerate(later):
        for item in basket:
            holders.setdefault(item, set()).add(number)
    sizes = np.array(list(map(len, later)))
    crowding = float((sizes * (sizes - 1)).sum() / sizes.sum() ** 2)
    sides = ([holders.get(item, set()) for item in pair] for pair in pairs)
    return mean(len(a & b) > 1.5 * len(a) * len(b) * crowding for a, b in sides)


def dealt(batch: Batch, seed: int) -> Batch:
    """The same items, dealt at random into baskets of the same sizes and times."""
    codes = np.random.default_rng(seed).permutation(batch.items.values)
    rows = batch.items._replace(values=codes).tolist()
    return Batch.of([[batch.names[code] for code in row] for row in rows], times=batch.times)


def share_of_returns(events: list[Event]) -> float:
    """Of the rules that entered, those that had left within a week."""
    left, returns = {}, []
    for event in events:
        if isinstance(event, RuleEntered | RuleLeft):
            rule, now = (event.antecedent, event.consequent), np.datetime64(event.time[:-1], "ms")
            if isinstance(event, RuleLeft):
                left[rule] = now
            else:
                returns.append(rule in left and int((now - left[rule]).astype(int)) <= WEEK_MS)
    return mean(returns)


def figures(batch: Batch) -> Iterator[tuple[str, str]]:
    miner, events, ends = Miner(emit=["itemsets", "rules"]), [], month_ends(batch)
    shown = {"`Miner`": [], "`mine`": []}
    for start, end in pairwise([0, *ends]):
        stop = int(np.searchsorted(batch.times, end))
        events += miner.add(batch.slice(int(np.searchsorted(batch.times, start)), stop))
        events += miner.advance(end)
        for name, found in zip(
            shown, [miner, mine(between(batch, end - WINDOW_MS, end))], strict=True
        ):
            shown[name].append(found.rules().select("antecedent", "consequent").rows())
    events += miner.add(between(batch, ends[-1], batch.times[-1] + 1)) + miner.flush()
    later = [baskets_of(between(batch, end, end + WINDOW_MS)) for end in ends]
    for name, months in shown.items():
        pairs = list(map(pairs_of, months))
        yield f"{name}: pairs", f"{min(map(len, pairs)):,} to {max(map(len, pairs)):,}"
        yield f"{name}: most rules", f"{max(map(len, months)):,}"
        yield f"{name}: pairs that hold", f"{mean(map(share_that_holds, pairs, later)):.0%}"
    yield "Entries of a rule that left within a week", f"{share_of_returns(events):.1%}"
    sent = Counter(event.topic for event in events)
    per_basket = (sent["itemsets"] + sent["rules"]) / miner.account.counted
    yield "Itemset and rule events a basket", f"{per_basket:.1f}"
    shuffled = Miner(emit=["rules", "windows"]).add(dealt(batch, seed=0))
    rules = mean(event.rules for event in shuffled if isinstance(event, WindowClosed))
    yield "Rules in a window, with items dealt at random", f"{rules:.2f}"


def kafka_bytes(path: Path) -> str:
    """All that a worker with the default settings writes, over its input, on the broker's disk."""
    with kafka_rig.broker() as broker, kafka_rig.job(broker, 1, "--timezone", "UTC") as job:
        subprocess.run(rig.command("produce", job.kafka, path), check=True, capture_output=True)
        sizes, is_behind = Counter(), True
        while is_behind:
            time.sleep(1)
            job.workers[0].check()
            has_begun = job.total("stream_fim_events_total")
            is_behind = not has_begun or job.total("stream_fim_lag_offsets")
            for log in broker.folder.glob(f"data/{job.kafka.name}*/*.log"):
                with suppress(FileNotFoundError):  # Compaction shrinks segments, and deletes them.
                    sizes[log] = max(sizes[log], log.stat().st_size)
    taken = sum(size for log, size in sizes.items() if log.parent.name.startswith(job.kafka.topic))
    return f"{sizes.total() / taken - 1:.1f}"


def main() -> None:
    columns = {name: dict(figures(read(public_file(path)))) for name, path in FEEDS.items()}
    for name, path in FEEDS.items():
        columns[name]["Bytes written to Kafka for each one read"] = kafka_bytes(public_file(path))
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |")


if __name__ == "__main__":
    main()
