"""The model and its use, in plain Python."""

from collections import Counter
from math import sqrt

from stream_fim.events.types import RelatedLeft, RelatedUpdated


def weights(baskets, source):
    """Each offer's weight with a product. It is right while the list is not full."""
    sales = Counter(item for basket in baskets for item in basket)
    own = [basket for basket in baskets if source in basket and len(basket) <= 200]
    worth = [22 / (20 + len(basket)) for basket in own]
    others = sum(w * (len(basket) - 1) for w, basket in zip(worth, own, strict=True))
    strengths = {}
    for item in sales.keys() - {source}:
        joint = [w for w, basket in zip(worth, own, strict=True) if item in basket]
        if len(joint) >= 2:
            chance = others * sales[item] / sales.total()
            confidence = sum(joint) / (sum(worth) + 10)
            surprise = sum(joint) / (sum(joint) + 0.27 * others / sum(worth) * chance)
            strengths[item] = confidence * sqrt(confidence) * surprise
    total = sum(strengths.values())
    return {item: own / (1 + 2 * (total - own)) for item, own in strengths.items()}


def count(baskets, *items):
    return sum(set(items) <= set(basket) for basket in baskets)


def follow(lists, events, scope="all"):
    """Bring a consumer's dictionary up to the events."""
    for event in events:
        if isinstance(event, RelatedUpdated) and event.scope == scope:
            lists[event.item] = event
        elif isinstance(event, RelatedLeft) and event.scope == scope:
            del lists[event.item]
    return lists


def added_up(lists, basket):
    """What a service with a key-value store offers."""
    scores = Counter()
    for item in lists.keys() & basket:
        scores.update({o.item: o.weight for o in lists[item].offers if o.item not in basket})
    return sorted(scores, key=lambda item: (-round(scores[item], 4), item))
