"""Testing rules against chance, and a longer rule against each shorter one.

A shorter rule predicts its own confidence for the longer one, and more if baskets that hold the
further items are larger. For a pair, the only shorter rule is the consequent's own share.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.mining.table import TableArrays
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.jit import kernel, step
from stream_fim.native.threads import Shared, next_task
from stream_fim.rules.findings.bars import RATIO, TOP_RUNG, Bar, Bars, most_chance
from stream_fim.rules.splits import Rules

_CHUNK, _WORTH_SHARING = 512, 8000


class Chance(NamedTuple):
    counts: Ints
    """By row of the table that is tested."""
    crowding: Floats
    """As in `Evidence`, like `attributes`."""
    attributes: Flags


@step
def _row(table: TableArrays, key: np.uint64) -> int:
    return int(table.rows[place_of(table.rows, key)].value)


@step
def _grows(chance: Chance, item: int) -> bool:
    """Whether the item is more likely in a larger basket."""
    return len(chance.attributes) == 0 or not chance.attributes[item]


@step
def _predicted(table: TableArrays, chance: Chance, antecedent: int, consequent: int) -> float:
    """The highest count that a rule with a part of the antecedent, or none of it, predicts."""
    (offsets, values), counts = table.itemsets, chance.counts
    items, products = values[offsets[antecedent] : offsets[antecedent + 1]], 0
    grows = _grows(chance, values[offsets[consequent]])
    for item in items:
        products += grows and _grows(chance, item)
    most = float(counts[antecedent]) * counts[consequent] * chance.crowding[products]
    for part in range(1, (1 << len(items)) - 1):
        key, fewer = np.uint64(0), 0
        for place in range(len(items)):
            if part >> place & 1:
                key += scrambled(items[place])
                fewer += grows and _grows(chance, items[place])
        both, shorter = _row(table, key + table.keys[consequent]), _row(table, key)
        growth = max(1.0, chance.crowding[products] / chance.crowding[fewer])
        most = max(most, float(counts[antecedent]) * counts[both] / counts[shorter] * growth)
    return float(most)


@step
def _pair_crowding(chance: Chance, one: int, other: int) -> float:
    return float(chance.crowding[np.uint64(_grows(chance, one) and _grows(chance, other))])


@step
def _reaches(count: int, predicted: float, ratio: float, rung: int, most: Floats) -> bool:
    share = most[min(count, len(most) - 1), rung]
    return bool((count >= ratio * predicted) & (predicted <= count * share))


def rungs_of(
    table: TableArrays,
    rows: Ints,
    sales: Ints,
    chance: Chance,
    lowest: tuple[int, int],
) -> tuple[Ints, Ints]:
    """The rows whose best rule reaches the `lowest` rung: that for a pair, or for a longer itemset.

    Also the highest rung that each reaches, negated if it is longer than a pair.
    """
    rungs = np.empty(len(rows), np.int8)
    given = table, rows, sales, chance, lowest, most_chance(), rungs
    Shared(_rungs_of, *given, worthwhile=len(rows) > _WORTH_SHARING).finish()
    (kept,) = (rungs != 0).nonzero()
    return rows.take(kept), rungs.take(kept)


@step
def _rungs_of(
    board: Ints,
    _is_helper: bool,
    table: TableArrays,
    rows: Ints,
    sales: Ints,
    chance: Chance,
    lowest: tuple[int, int],
    most: Floats,
    rungs: Ints,
) -> None:
    (offsets, values), first = table.itemsets, next_task(board) * _CHUNK
    while first < len(rows):
        for place in range(np.uint64(first), np.uint64(min(first + _CHUNK, len(rows)))):
            row = rows[place]
            start, count, rung = offsets[row], chance.counts[row], 0
            length = offsets[row + 1] - start
            if length == 2:
                one, other = values[start], values[start + 1]
                predicted = float(sales[one]) * sales[other] * _pair_crowding(chance, one, other)
                rung = _highest_rung(count, predicted, lowest[0], most)
            elif length > 2:
                rung = -_highest_rung(count, _least_predicted(table, chance, row), lowest[1], most)
            rungs[place] = rung
        first = next_task(board) * _CHUNK


@step
def _least_predicted(table: TableArrays, chance: Chance, row: int) -> float:
    """Among the itemset's rules."""
    (offsets, values), predicted = table.itemsets, np.inf
    for item in values[offsets[row] : offsets[row + 1]]:
        sides = _row(table, table.keys[row] - scrambled(item)), _row(table, scrambled(item))
        predicted = min(predicted, _predicted(table, chance, *sides))
    return predicted


@step
def _highest_rung(count: int, predicted: float, rung: int, most: Floats) -> int:
    """0 if it does not reach that one."""
    if not _reaches(count, predicted, RATIO, rung, most):
        return 0
    for stride in (32, 16, 8, 4, 2, 1):
        higher = min(rung + stride, TOP_RUNG)
        rung += (higher - rung) * _reaches(count, predicted, RATIO, higher, most)
    return rung


@step
def _pair_clears(
    bar: Bar, ordinary: tuple[int, int, int], crowding: float, lift: tuple[int, float], most: Floats
) -> bool:
    """`ordinary` has the rule's three counts, and `lift` its count and chance in all baskets."""
    count, left, right = ordinary
    is_mirror = left > bar.mirror_sales * right
    return bool(
        (count >= bar.pair_count)
        & (count >= is_mirror * bar.mirror_confidence * left)
        & _reaches(count, float(left) * right * crowding, bar.ratio, bar.pair_rung, most)
        & (lift[0] >= bar.gain * lift[1])
    )


@kernel
def judge(
    table: TableArrays,
    rules: Rules,
    shown: Flags,
    nominated: Flags,
    chance: Chance,
    bars: Bars,
    most: Floats,
) -> bool:
    """Leave `shown` the rules that stay, and add those of `nominated` rows that enter.

    Returns whether that changed it.
    """
    (offsets, items), counts, ordinary = table.itemsets, table.counts, chance.counts
    plain = Chance(counts, np.full(len(chance.crowding), 1 / counts[0]), chance.attributes)
    has_changed = False
    for rule in range(len(shown)):
        row, left, right = rules.itemsets[rule], rules.antecedents[rule], rules.consequents[rule]
        if not (shown[rule] or nominated[row]):
            continue
        bar, start = bars.leave if shown[rule] else bars.enter, offsets[row]
        if offsets[row + 1] - start == 1:
            clears = counts[row] >= bar.product_count
        elif offsets[row + 1] - start == 2:
            own = ordinary[row], ordinary[left], ordinary[right]
            lift = counts[row], float(counts[left]) * counts[right] * plain.crowding[0]
            crowding = _pair_crowding(chance, items[start], items[start + 1])
            clears = _pair_clears(bar, own, crowding, lift, most)
        else:
            clears = ordinary[row] >= bar.longer_count and _reaches(
                ordinary[row],
                _predicted(table, chance, left, right),
                bar.ratio,
                bar.longer_rung,
                most,
            )
            clears = clears and counts[row] >= bar.gain * _predicted(table, plain, left, right)
        has_changed |= clears != shown[rule]
        shown[rule] = clears
    return has_changed
