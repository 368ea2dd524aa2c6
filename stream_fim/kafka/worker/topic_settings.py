"""The settings that a worker gives its topics, and which other values it can live with."""

import logging
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stream_fim.errors import UsageError

log = logging.getLogger(__name__)

_HOUR_MS = 3_600_000
_COMPACTED = {
    "cleanup.policy": "compact",
    "delete.retention.ms": 24 * _HOUR_MS,
    # Kafka neither compacts nor deletes the segment that it is writing.
    "segment.ms": _HOUR_MS,
    "segment.bytes": 64 << 20,
}
# A consumer that is less than this far behind sees every event, not just each pattern's last.
_PATTERNS = {**_COMPACTED, "min.compaction.lag.ms": 6 * _HOUR_MS}
_EVENTS = {"cleanup.policy": "delete"}
# Otherwise baskets that have expired stay until half of the partition is new.
_PRIVATE = {**_COMPACTED, "max.compaction.lag.ms": 24 * _HOUR_MS}
_OWN: dict[str, dict[str, Any]] = {
    "itemsets": _PATTERNS,
    "rules": _PATTERNS,
    "sequences": _PATTERNS,
    "related": _PATTERNS,
    "alerts": _EVENTS,
    "windows": _EVENTS,
    "rejected": _EVENTS,
    "batches": {
        **_EVENTS,
        "retention.ms": -1,
        "retention.bytes": -1,
        "segment.ms": _HOUR_MS,
        "segment.bytes": 64 << 20,
    },
    "state": _PRIVATE,
    "positions": {**_PRIVATE, "segment.ms": 600_000, "delete.retention.ms": 600_000},
}
SETTINGS = {
    suffix: {key: str(value) for key, value in {**own, "max.message.bytes": 8 << 20}.items()}
    for suffix, own in _OWN.items()
}
"""By the topic's suffix."""
PATTERN_TOPICS = [suffix for suffix, own in _OWN.items() if own is _PATTERNS]
OPTIONAL = ("segment.ms", "segment.bytes", "max.compaction.lag.ms")
"""Managed clusters can forbid these. They decide only how soon old records leave the disks."""
LEAST_MESSAGE_BYTES = 1_000_000


class _Need(NamedTuple):
    is_met: Callable[[str, str], bool]
    """By the value found, given the one required."""
    otherwise: str
    is_vital: bool = False


def _at_least(found: str, required: str) -> bool:
    return int(found) >= int(required)


def _at_most(found: str, required: str) -> bool:
    return int(found) <= int(required)


_KEEPS_DATA = _Need(operator.eq, "would lose data", is_vital=True)
_FREES_DISK = _Need(_at_most, "keeps old records on the brokers' disks for longer")
_NEEDS = {
    "cleanup.policy": _KEEPS_DATA,
    "retention.ms": _KEEPS_DATA,
    "retention.bytes": _KEEPS_DATA,
    "max.message.bytes": _Need(
        lambda found, _: int(found) >= LEAST_MESSAGE_BYTES,
        "is too small for the worker's messages",
        is_vital=True,
    ),
    "delete.retention.ms": _Need(_at_least, "can hide a deletion from a reader that is behind"),
    "min.compaction.lag.ms": _Need(_at_least, "can hide events from a reader that is behind"),
    "min.insync.replicas": _Need(_at_least, "lets one broker's failure lose a commit"),
    "unclean.leader.election.enable": _Need(operator.eq, "lets a stale replica undo commits"),
    **dict.fromkeys(OPTIONAL, _FREES_DISK),
}


def check(
    found: Mapping[str, Mapping[str, str]], required: Mapping[str, Mapping[str, str]]
) -> None:
    """Refuse a setting that would lose data or stop the worker, and warn of the rest."""
    warnings: dict[str, list[str]] = defaultdict(list)
    for topic, settings in required.items():
        for key, value in {**settings, "unclean.leader.election.enable": "false"}.items():
            need, actual = _NEEDS[key], found[topic].get(key)
            if actual is None:
                warnings[f"Kafka does not show {key}; see that it is {value}"].append(topic)
            elif not need.is_met(actual, value):
                problem = f"{key}={actual}, which {need.otherwise}; set it to {value}"
                if need.is_vital:
                    raise UsageError(f"topic {topic} has {problem}")
                warnings[f"Topics have {problem}"].append(topic)
    for warning, topics in warnings.items():
        log.warning(warning, extra={"details": {"topics": topics}})
