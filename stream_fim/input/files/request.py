"""The settings of one read, and the columns that its batches must have."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from stream_fim.settings.reading import ReadSettings


class ReadRequest(NamedTuple):
    reading: ReadSettings
    zone: tzinfo
    """Places the times that have no offset."""
    fields: Sequence[str]
    """The `Batch.fields` to fill."""
    case_sensitive: bool
    originals: bool
    """Whether each record keeps its text."""
