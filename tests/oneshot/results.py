"""A result in the oracle's forms."""


def itemsets(result):
    rows = result.itemsets().select("items", "count").rows()
    found = {tuple(items): count for items, count in rows}
    assert len(found) == len(rows)
    return found


def rules(result):
    counts = ("count", "antecedent_count", "consequent_count", "baskets")
    rows = result.rules().select("antecedent", "consequent", *counts).rows()
    return {(tuple(left), tuple(right)): tuple(figures) for left, right, *figures in rows}


def of_kind(kind, frequent):
    """By the definitions."""

    def absorbed(items, count):
        return any(
            set(items) < set(other) and (kind == "maximal" or count == other_count)
            for other, other_count in frequent.items()
        )

    return {items: n for items, n in frequent.items() if kind == "all" or not absorbed(items, n)}
