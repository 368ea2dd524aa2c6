"""The whole of `replay`, from JSON Lines to events, beside a script that a user could write.

The script decodes with msgspec into a deque, mines each window with the fastest peer, derives
the rules, and compares dictionaries. It has no alerts, no stored state and no redelivery check,
and the peer is charged for its mining call alone. It would take minutes, so it is timed at the
middle slide of each quarter of the run, which stands for that quarter. Each side has the better
of two runs.
"""

import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.harness import Comparison, seconds
from benchmarks.workloads import Baskets, generated, peer_calls
from stream_fim.events.types import iso_time

SUPPORT, MIN_COUNT, MAX_LENGTH, CONFIDENCE, TOLERANCE = 0.001, 10, 3, 0.2, 0.1
SLIDES = 200

Figures = dict[tuple[tuple[str, ...], ...], tuple[float, ...]]


class Message(msgspec.Struct, gc=False):
    id: str
    time: str
    store: str
    items: list[str]


def run() -> Iterator[Comparison]:
    list(compare(slide=20))  # compiles the kernels
    for slide in (200, 5_000):
        yield from compare(slide)


def compare(slide: int) -> Iterator[Comparison]:
    """The window is half of the feed."""
    baskets, window = generated(slide * SLIDES), slide * SLIDES // 2
    with TemporaryDirectory() as scratch:
        path, states = Path(scratch, "baskets.jsonl"), [f"--state={scratch}/{n}" for n in range(2)]
        options = f"--window={window}", f"--slide={slide}", f"--min-support={SUPPORT}"
        _write(path, baskets)
        ours = min(_command(scratch, "replay", path, *options, state) for state in states)
        verifying = _command(scratch, "inspect", "--verify", states[0])
        peer, script = _script(path, baskets, window, slide)
    case = f"replay {len(baskets):,} baskets, window {window:,}, slide {slide:,}"
    yield Comparison(case, ours, f"a script on {peer}", script)
    yield Comparison("`inspect --verify` of that state", verifying, "the replay", ours)


def _write(path: Path, baskets: Baskets) -> None:
    messages = [
        Message(f"r-{n}", iso_time(1_700_000_000_000 + n * 1000), f"s{n % 50}", items)
        for n, items in enumerate(baskets)
    ]
    path.write_bytes(msgspec.json.Encoder().encode_lines(messages))


def _command(scratch: str, *arguments: object) -> float:
    """From the start of the process to its end."""
    command = [sys.executable, "-m", "stream_fim", *map(str, arguments)]
    with Path(scratch, "events").open("wb") as events:
        return seconds(
            lambda: subprocess.run(command, stdout=events, stderr=subprocess.PIPE, check=True), 1
        )


def _script(path: Path, baskets: Baskets, size: int, step: int) -> tuple[str, float]:
    decode = msgspec.json.Decoder(Message).decode
    with path.open("rb") as lines:
        total = seconds(lambda: deque((decode(line).items for line in lines), size), 2)
    peer = ""
    for slide in (SLIDES * eighth // 8 for eighth in (7, 5, 3, 1)):
        before, window = (baskets[: end * step][-size:] for end in (slide - 1, slide))
        calls = peer_calls(window, _threshold(window), MAX_LENGTH)
        mining = {name: seconds(call, 2) for name, call in calls.items() if peer in ("", name)}
        peer = min(mining, key=mining.__getitem__)
        published, found = _figures(_mined(before), len(before)), _mined(window)
        publishing = seconds(partial(_publish, published, found, len(window)), 2)
        total += (mining[peer] + publishing) * SLIDES / 4
    return peer, total


def _publish(published: Figures, found: list[tuple[tuple[str, ...], int]], baskets: int) -> bytes:
    return msgspec.json.Encoder().encode_lines(_changes(published, _figures(found, baskets)))


def _threshold(window: Baskets) -> int:
    return max(MIN_COUNT, round(len(window) * SUPPORT))


def _mined(window: Baskets) -> list[tuple[tuple[str, ...], int]]:
    import fim

    return fim.fpgrowth(window, target="s", supp=-_threshold(window), zmax=MAX_LENGTH, report="a")


def _figures(found: list[tuple[tuple[str, ...], int]], baskets: int) -> Figures:
    """The support of each itemset, and the support, confidence and lift of each rule."""
    counts = {tuple(sorted(items)): count for items, count in found}
    figures: Figures = {(items,): (count / baskets,) for items, count in counts.items()}
    for items, count in counts.items():
        for length in range(1, len(items)):
            for left in combinations(items, length):
                if (confidence := count / counts[left]) >= CONFIDENCE:
                    right = tuple(item for item in items if item not in left)
                    lift = confidence * baskets / counts[right]
                    figures[left, right] = (count / baskets, confidence, lift)
    return figures


def _changes(published: Figures, now: Figures) -> list[object]:
    events: list[object] = [("left", key) for key in published.keys() - now.keys()]
    for key, figures in now.items():
        if (old := published.get(key)) is None:
            events.append(("entered", key, figures))
        elif any(abs(new - was) > TOLERANCE * new for new, was in zip(figures, old, strict=True)):
            events.append(("updated", key, figures))
    return events
