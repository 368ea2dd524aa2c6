"""Groups of flags that several commands share."""

from typing import Annotated, Literal

from cyclopts import Parameter

from stream_fim.settings.stream import StreamSettings

Mining = Annotated[StreamSettings | None, Parameter(name="*", group="Mining")]
Format = Annotated[
    Literal["table", "jsonl"] | None,
    Parameter(name="--format", help="The default is table on a terminal, and jsonl otherwise."),
]
