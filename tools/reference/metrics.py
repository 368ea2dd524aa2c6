"""A worker's metrics, from its registry."""

from collections.abc import Iterator

from stream_fim.kafka.worker.metrics import Metrics
from tools.reference.markdown import codes, table

_INTRODUCTION = """\
# A worker's metrics

`/metrics` has these, and the usual `process_` ones. No label comes from the data: scopes are summed
by shard. For one store's figures, read `NAME.windows`."""


def paragraphs() -> Iterator[str]:
    yield _INTRODUCTION
    rows = []
    for collector in Metrics().registry._collector_to_names:
        for family in collector.collect():
            if family.name.startswith("stream_fim") and not family.name.endswith("_created"):
                name = family.name + "_total" * (family.type == "counter")
                labels = getattr(collector, "_labelnames", None) or vars(family).get("_labelnames")
                rows.append((f"`{name}`", family.type, codes(labels or ()), family.documentation))
    yield table(["Metric", "Type", "Labels", "Meaning"], sorted(rows))
