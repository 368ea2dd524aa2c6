"""Sequences by trying every way through each customer's visits."""

from collections import Counter, defaultdict

from stream_fim.settings.values import span


def counts(baskets, longest, min_gap=None, max_gap=None):
    """From (customer, time, items), the customers of each sequence of any length up to `longest`.

    The empty sequence has them all.
    """
    visits = defaultdict(lambda: defaultdict(set))
    for customer, time, items in baskets:
        if customer is not None:
            visits[customer][time].update(items)
    found = Counter()
    for history in visits.values():
        times = sorted(history)

        def waited(earlier, later, gap, times=times):
            size, timed = span("gap", gap)
            return (times[later] - times[earlier] if timed else later - earlier) - size

        ways = {((item,), at) for at, time in enumerate(times) for item in history[time]}
        taken = {()}
        for _ in range(longest):
            taken.update(steps for steps, _ in ways)
            ways = {
                ((*steps, item), later)
                for steps, at in ways
                for later in range(at + 1, len(times))
                if len(steps) < longest
                and (min_gap is None or waited(at, later, min_gap) >= 0)
                and (max_gap is None or waited(at, later, max_gap) <= 0)
                for item in history[times[later]]
            }
        found.update(taken)
    return found


def frequent(found, threshold):
    return {steps: n for steps, n in found.items() if len(steps) > 1 and n >= threshold}
