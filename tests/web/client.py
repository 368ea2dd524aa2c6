"""A plain HTTP client for a server on loopback."""

import json
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit


def request(url, path, headers=None, **parameters):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    target = f"{path}?{urlencode(parameters, doseq=True)}"
    connection.request("GET", target, headers={"Connection": "close"} | (headers or {}))
    return connection.getresponse()


def get(url, path, code=200, headers=None, **parameters):
    with request(url, path, headers, **parameters) as response:
        body = json.loads(response.read(), parse_constant=_not_strict)
    assert response.status == code, body
    return body


def results(url, name, **parameters):
    return get(url, f"/api/{name}", **parameters)["results"]


def _not_strict(constant):
    raise AssertionError(f"{constant} is not JSON")
