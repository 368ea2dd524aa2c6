"""The OpenAPI description, from the handlers and the types that they parse and send."""

from importlib.metadata import version
from typing import Any

import msgspec

from stream_fim.events.types import (
    ItemsetEntered,
    ItemShifted,
    LiftShifted,
    RuleEntered,
    SequenceEntered,
    WindowClosed,
)
from stream_fim.recommend.offers import Recommendation
from stream_fim.web.api import ENDPOINTS
from stream_fim.web.course import Course
from stream_fim.web.directory import Product
from stream_fim.web.incidents import Summary
from stream_fim.web.links import Link
from stream_fim.web.parsing import parameters

_TYPES = (
    Recommendation,
    ItemsetEntered,
    RuleEntered,
    SequenceEntered,
    LiftShifted,
    ItemShifted,
    WindowClosed,
    Summary,
    Course,
    Link,
    Product,
)
_FAILURES = {
    "400": "A parameter is wrong.",
    "401": "The token is missing or wrong.",
    "404": "There is no such scope or incident.",
    "503": "The server is still catching up.",
}


def description() -> dict[str, Any]:
    _, schemas = msgspec.json.schema_components(_TYPES, ref_template="#/components/schemas/{name}")
    for name in "Itemset", "Rule", "Sequence":
        schema = schemas[name] = schemas.pop(f"{name}Entered") | {"title": name}
        schema["required"] = [field for field in schema["required"] if field not in ("type", "id")]
        del schema["properties"]["type"], schema["properties"]["id"]
    wording = _object(headline="string", detail="string", status="string", settled_time="string?")
    window = {"anyOf": [_ref("WindowClosed"), {"type": "null"}]}
    unknown = {"type": "array", "items": {"type": "string"}}
    parts = {"type": "array", "items": _ref("Summary")}
    in_full = _object(is_in_scope="boolean", course=_ref("Course"), subjects=parts, scopes=parts)
    counts = dict.fromkeys(("total", "open", "settled"), "integer")
    bodies = {
        "/api/recommend": _results(_ref("Recommendation"), unknown=unknown),
        "/api/itemsets": _results(_ref("Itemset"), total="integer"),
        "/api/rules": _results(_ref("Rule"), total="integer", redundant="integer"),
        "/api/sequences": _results(_ref("Sequence"), total="integer"),
        "/api/alerts": _results(wording | {"anyOf": [_ref("LiftShifted"), _ref("ItemShifted")]}),
        "/api/incidents": _results(_ref("Summary"), **counts),
        "/api/incident": in_full | {"allOf": [_ref("Summary")]},
        "/api/links": _results(_ref("Link"), total="integer"),
        "/api/products": _results(_ref("Product"), total="integer"),
        "/api/history": _results(_object(seq="integer", time="string?", value="number?")),
        "/api/scopes": _results(_object(scope="string", baskets="integer", alerts="integer")),
        "/api/status": _object(
            state="string",
            events="integer",
            silent_s="number?",
            is_silent="boolean",
            timezone="string",
            stores="integer",
            has_categories="boolean",
            exact="boolean?",
            rejected="object",
            baskets="integer?",
            window=window,
        ),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "stream-fim", "version": version("stream-fim")},
        "paths": {path: {"get": _operation(path, bodies.get(path))} for path in ENDPOINTS},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"token": []}],
    }


def _operation(path: str, body: dict[str, Any] | None) -> dict[str, Any]:
    endpoint, kind = ENDPOINTS[path]
    schemas = parameters(kind)
    required = {field.name for field in msgspec.structs.fields(kind) if field.required}
    content: dict[str, Any] = {"application/json": {"schema": body}} if body else {}
    if not body or "format" in schemas:
        content["text/csv" if body else "text/event-stream"] = {"schema": {"type": "string"}}
    failure = {"application/json": {"schema": _object(error="string")}}
    return {
        "operationId": endpoint.__name__,
        "summary": endpoint.__doc__,
        "parameters": [
            {"name": name, "in": "query", "required": name in required, "schema": schema}
            for name, schema in schemas.items()
        ],
        "responses": {
            "200": {"description": "The answer.", "content": content},
            **{code: {"description": why, "content": failure} for code, why in _FAILURES.items()},
        },
    }


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/components/schemas/{name}"}


def _object(**fields: Any) -> dict[str, Any]:
    """Each field is a schema or the name of a type, which may be null if it ends in `?`."""
    for name, kind in fields.items():
        if isinstance(kind, str):
            fields[name] = {"type": [kind[:-1], "null"] if kind.endswith("?") else kind}
    return {"type": "object", "properties": fields}


def _results(item: dict[str, Any], **fields: Any) -> dict[str, Any]:
    return _object(results={"type": "array", "items": item}, **fields) | {"required": ["results"]}
