"""Messages in the wire format of a Confluent-compatible schema registry.

Such a message is a zero byte, the id of its schema in four bytes, and then the data.
"""

import asyncio
import json
import ssl
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp
import fastavro

from stream_fim.baskets.batch import Rejection
from stream_fim.input.messages.decoder import parse

HEADER_BYTES = 5
Parser = Callable[[bytes], Any] | Rejection
"""Gives a message or a `Rejection`, or is the rejection of every message with that schema."""

_NO_SUCH_SCHEMA = 40403
_TIMEOUT = aiohttp.ClientTimeout(total=10)
_RETRY_S = 1
_NO_REGISTRY = Rejection("malformed", "it is in a schema registry's format; give --schema-registry")
_PROTOBUF = Rejection("malformed", "it is Protobuf, which cannot be read; send Avro or JSON")
_NOT_AVRO = Rejection("malformed", "it does not fit its Avro schema")


class UnknownSchemas(Exception):
    """Its argument is the ids that `Registry.fetch` must be given first."""


class _Unavailable(Exception):
    pass


class Registry:
    """A schema never changes, so each is fetched once."""

    def __init__(
        self, address: str | None = None, secret: str | None = None, ca: Path | None = None
    ) -> None:
        self.problems: dict[object, str] = {}
        """Why each of the fetches that are under way last failed. It never quotes the secret."""
        self._address, self._secret, self._ca = address and address.rstrip("/"), secret, ca
        self._parsers: dict[int, Parser] = {}

    def parse_all(
        self, values: Sequence[bytes], missing: Mapping[int, Rejection] | None = None
    ) -> tuple[list[Any], dict[int, Rejection]]:
        """Plain JSON may stand among them. It does no I/O, and raises `UnknownSchemas`."""
        headers = [value[:HEADER_BYTES] for value in values]
        ids = {header: _schema_id(header) for header in set(headers)}
        parsers: dict[int, Parser] = self._parsers | dict(missing or {})
        if unknown := set(ids.values()) - {None} - parsers.keys():
            if self._address:
                raise UnknownSchemas(unknown)
            parsers = dict.fromkeys(unknown, _NO_REGISTRY)  # type: ignore[arg-type]
        readers = {h: parse if n is None else _unframing(parsers[n]) for h, n in ids.items()}
        messages = [readers[header](value) for header, value in zip(headers, values, strict=True)]
        rejections = {row: m for row, m in enumerate(messages) if type(m) is Rejection}
        for row in rejections:
            messages[row] = None
        return messages, rejections

    async def fetch(self, ids: Iterable[int]) -> dict[int, Rejection]:
        """Waits until the registry answers. Returns the ids that it says it does not have."""
        missing: dict[int, Rejection] = {}
        caller = object()
        try:
            async with self._session() as session:
                for number in sorted(ids):
                    while number not in self._parsers and number not in missing:
                        try:
                            missing |= await self._fetch(session, number)
                        except _Unavailable as problem:
                            self.problems[caller] = f"the schema registry {problem}"
                            await asyncio.sleep(_RETRY_S)
        finally:
            self.problems.pop(caller, None)
        return missing

    def _session(self) -> aiohttp.ClientSession:
        context, headers = ssl.create_default_context(), {}
        if self._ca:
            context.load_verify_locations(self._ca)
        if self._secret:
            user, colon, password = self._secret.partition(":")
            basic = aiohttp.encode_basic_auth(user, password) if colon else None
            headers["Authorization"] = basic or f"Bearer {self._secret}"
        connector = aiohttp.TCPConnector(ssl=context)
        return aiohttp.ClientSession(connector=connector, headers=headers, timeout=_TIMEOUT)

    async def _fetch(self, session: aiohttp.ClientSession, number: int) -> dict[int, Rejection]:
        if (entry := await self._get(session, f"schemas/ids/{number}")) is None:
            return {number: Rejection("malformed", f"the registry has no schema {number}")}
        kind = entry.get("schemaType") or "AVRO"
        if kind != "AVRO":
            self._parsers[number] = _PROTOBUF if kind == "PROTOBUF" else parse
            return {}
        named: dict[str, Any] = {}
        try:
            for text in (await self._with_references(session, entry, {})).values():
                schema = fastavro.parse_schema(json.loads(text), named)
            self._parsers[number] = partial(_read_avro, schema)
        except (ValueError, KeyError, TypeError, fastavro.schema.SchemaParseException):
            self._parsers[number] = Rejection("malformed", f"its schema {number} is not valid Avro")
        return {}

    async def _with_references(
        self, session: aiohttp.ClientSession, entry: Any, texts: dict[str, str], path: str = ""
    ) -> dict[str, str]:
        """The schema's text, after those of the schemas that it names, each once."""
        for reference in entry.get("references") or ():
            subject, version = (quote(str(reference[k]), safe="") for k in ("subject", "version"))
            if (own := f"subjects/{subject}/versions/{version}") not in texts:
                await self._with_references(session, await self._get(session, own), texts, own)
        texts[path] = entry["schema"]
        return texts

    async def _get(self, session: aiohttp.ClientSession, path: str) -> Any:
        try:
            async with session.get(f"{self._address}/{path}", allow_redirects=False) as response:
                status, body = response.status, parse(await response.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            # Only the kind, since some of these errors show the request's headers.
            raise _Unavailable(f"does not answer ({type(error).__name__})") from None
        answer = body if isinstance(body, dict) else {}
        if status == 200 and "schema" in answer:
            return answer
        if answer.get("error_code") == _NO_SUCH_SCHEMA:
            return None
        if status in (401, 403):
            raise _Unavailable(f"answers {status}; check STREAM_FIM_SCHEMA_REGISTRY_SECRET")
        raise _Unavailable(f"answers {status} and gives no schema")


def _schema_id(value: bytes) -> int | None:
    is_framed = len(value) >= HEADER_BYTES and value[0] == 0
    return int.from_bytes(value[1:HEADER_BYTES]) if is_framed else None


def _unframing(parser: Parser) -> Callable[[bytes], Any]:
    if isinstance(parser, Rejection):
        return lambda _: parser
    return lambda value: parser(value[HEADER_BYTES:])


def _read_avro(schema: Any, data: bytes) -> Any:
    try:
        return fastavro.schemaless_reader(BytesIO(data), schema)
    except Exception:  # fastavro raises whatever its reading of a wrong length or index meets.
        return _NOT_AVRO
