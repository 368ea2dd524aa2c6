"""The keys of output messages. Compaction keeps the newest message of each pattern."""

import msgspec

from stream_fim.events.types import (
    Event,
    Items,
    ItemsetEvent,
    RelatedEvent,
    RuleEvent,
    SequenceEvent,
    encoder,
)


class Key(msgspec.Struct, omit_defaults=True, gc=False):
    """A scope and, on the compacted topics, a pattern in it or the item of a list."""

    scope: str
    items: Items = ()
    antecedent: Items = ()
    consequent: Items = ()
    negated: bool = False
    sequence: Items = ()
    item: str = ""


def key_of(event: Event) -> bytes:
    if isinstance(event, RuleEvent):
        sides = event.antecedent, event.consequent
        return encoder.encode(Key(event.scope, (), *sides, negated=bool(event.negated)))
    if isinstance(event, ItemsetEvent):
        return encoder.encode(Key(event.scope, event.items))
    if isinstance(event, SequenceEvent):
        return encoder.encode(Key(event.scope, sequence=event.sequence))
    if isinstance(event, RelatedEvent):
        return encoder.encode(Key(event.scope, item=event.item))
    return encoder.encode(Key(event.scope))


key_decoder = msgspec.json.Decoder(Key)
