"""Where the dashboard listens, and who may ask."""

from dataclasses import dataclass, field
from ipaddress import ip_address

from stream_fim.errors import UsageError
from stream_fim.settings import values

_PORT = 6067
_SHORTEST_TOKEN = 16


@dataclass(frozen=True, kw_only=True)
class WebSettings:
    http: str = f"127.0.0.1:{_PORT}"
    """The address of the dashboard and the API: HOST:PORT, or a port on loopback."""
    token: str | None = field(default=None, repr=False)
    """A secret that every request must carry. Any address but loopback needs one.
    Give it as STREAM_FIM_TOKEN, which other users of the machine cannot see."""

    def __post_init__(self) -> None:
        host, _ = self.address
        if self.token is None and not is_loopback(host):
            raise UsageError(
                f"{host} can be reached from other machines, so it needs a token: "
                f"set STREAM_FIM_TOKEN to a secret of {_SHORTEST_TOKEN} characters or more"
            )
        if self.token is not None and len(self.token.strip()) < _SHORTEST_TOKEN:
            raise UsageError(f"token must have {_SHORTEST_TOKEN} characters or more")

    @property
    def address(self) -> tuple[str, int]:
        return values.address(self.http, _PORT)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
