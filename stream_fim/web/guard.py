"""Who may ask, and how a refusal is written."""

from collections import Counter
from functools import lru_cache
from hmac import compare_digest
from typing import Any
from urllib.parse import urlsplit

from aiohttp import BasicAuth, web
from aiohttp.typedefs import Handler, Middleware

from stream_fim.errors import UsageError
from stream_fim.events.types import encoder
from stream_fim.web.settings import is_loopback

_PROBES = ("/healthz", "/readyz")
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="stream-fim", charset="UTF-8"'}


def answer(body: Any, status: int = 200, headers: Any = None) -> web.Response:
    return web.Response(
        body=encoder.encode(body), status=status, headers=headers, content_type="application/json"
    )


def guard(token: str | None, responses: Counter[int]) -> Middleware:
    """With a token, requests must carry it. Without one, they must name a loopback host.

    Otherwise any web page could read the API, by pointing its own domain name at 127.0.0.1.
    """

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        response: web.StreamResponse
        try:
            if token is None:
                if not _names_loopback(request.headers.get("Host", "")):
                    raise web.HTTPForbidden(text="without a token, the host must be localhost")
            elif not _carries(request, token) and request.path not in _PROBES:
                text = "send the token as 'Authorization: Bearer TOKEN', or as the password"
                raise web.HTTPUnauthorized(text=text, headers=_CHALLENGE)
            response = await handler(request)
        except UsageError as error:
            response = answer({"error": str(error)}, 400)
        except web.HTTPError as error:
            del error.headers["Content-Type"]
            response = answer({"error": error.text}, error.status, error.headers)
        responses[response.status] += 1
        return response

    return guarded


@lru_cache(maxsize=64)
def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _carries(request: web.Request, token: str) -> bool:
    """Programs send it as a bearer token. A browser asks its user for it, as a password."""
    header = request.headers.get("Authorization", "")
    scheme, _, given = header.partition(" ")
    try:
        if scheme.lower() != "bearer":
            given = BasicAuth.decode(header, "utf-8").password
        return compare_digest(given.strip().encode(), token.strip().encode())
    except ValueError:
        return False
