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
from stream_fim.rules.findings.bars import RATIO, TOP_RUNG, Bar, Bars
from stream_fim.rules.splits import Rules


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
def _reaches(count: int, predicted: float, ratio: float, rung: int, most: Floats) -> bool:
    share = most[min(count, len(most) - 1), rung]
    return bool((count >= ratio * predicted) & (predicted <= count * share))


@kernel
def rungs_of(
    table: TableArrays,
    rows: Ints,
    sales: Ints,
    chance: Chance,
    lowest: tuple[int, int],
    most: Floats,
) -> tuple[Ints, Ints]:
    """The rows whose best rule reaches the `lowest` rung: that for a pair, or for a longer itemset.

    Also the highest rung that each reaches, negated if it is longer than a pair.
    """
    kept, rungs, size = np.empty_like(rows), np.empty_like(rows), 0
    offsets, values = table.itemsets
    for row in rows:
        start, length, predicted = offsets[row], offsets[row + 1] - offsets[row], np.inf
        if length == 2:
            one, other = values[start], values[start + 1]
            crowding = chance.crowding[int(_grows(chance, one) and _grows(chance, other))]
            predicted = float(sales[one]) * sales[other] * crowding
        for place in range(start, start + length if length > 2 else start):
            key = scrambled(values[place])
            sides = _row(table, table.keys[row] - key), _row(table, key)
            predicted = min(predicted, _predicted(table, chance, *sides))
        count, rung = chance.counts[row], lowest[1] if length > 2 else lowest[0]
        if _reaches(count, predicted, RATIO, rung, most):
            while rung < TOP_RUNG and _reaches(count, predicted, RATIO, rung + 1, most):
                rung += 1
            kept[size], rungs[size] = row, rung if length == 2 else -rung
            size += 1
    return kept[:size], rungs[:size]


@step
def _clears(
    table: TableArrays,
    rules: Rules,
    rule: int,
    chance: Chance,
    plain: Chance,
    bar: Bar,
    most: Floats,
) -> bool:
    row, left, right = rules.itemsets[rule], rules.antecedents[rule], rules.consequents[rule]
    count, length = (
        chance.counts[row],
        table.itemsets.offsets[row + 1] - table.itemsets.offsets[row],
    )
    if length == 1:
        return bool(plain.counts[row] >= bar.product_count)
    fewest, rung = (bar.pair_count, bar.pair_rung)
    if length > 2:
        fewest, rung = bar.longer_count, bar.longer_rung
    is_mirror = length == 2 and chance.counts[left] > bar.mirror_sales * chance.counts[right]
    return bool(
        count >= fewest
        and count >= is_mirror * bar.mirror_confidence * chance.counts[left]
        and _reaches(count, _predicted(table, chance, left, right), bar.ratio, rung, most)
        and plain.counts[row] >= bar.gain * _predicted(table, plain, left, right)
    )


@kernel
def judged(
    table: TableArrays,
    rules: Rules,
    shown: Flags,
    nominated: Flags,
    chance: Chance,
    bars: Bars,
    most: Floats,
) -> Flags:
    """Which rules are shown now: those that stay, and those of `nominated` rows that enter."""
    plain = Chance(
        table.counts, np.full_like(chance.crowding, 1 / table.counts[0]), chance.attributes
    )
    now = np.zeros_like(shown)
    for rule in range(len(shown)):
        if shown[rule] or nominated[rules.itemsets[rule]]:
            bar = bars.leave if shown[rule] else bars.enter
            now[rule] = _clears(table, rules, rule, chance, plain, bar, most)
    return now
