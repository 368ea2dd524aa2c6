"""The HTTP API, from its OpenAPI description."""

from collections.abc import Iterator

from stream_fim.web.openapi import description
from tools.reference.markdown import codes

_INTRODUCTION = """\
# HTTP API

`/api/openapi.json` has the type and default of every parameter, and the shape of every answer.
The [dashboard's guide](../guides/dashboard.md#the-api) has examples."""


def paragraphs() -> Iterator[str]:
    yield _INTRODUCTION
    for path, methods in description()["paths"].items():
        for method, operation in methods.items():
            yield f"## {method.upper()} {path}"
            yield " ".join((operation["summary"] or "").split())
            if names := [parameter["name"] for parameter in operation["parameters"]]:
                yield f"Parameters: {codes(names)}."
