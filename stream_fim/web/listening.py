"""Opening the port that `--http` names, for the dashboard and for a worker alike."""

import os
import socket

from stream_fim.errors import UsageError


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket and its address, which for port 0 has the port that was chosen."""
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise UsageError(
            f"cannot listen on {shown}:{port} ({why}); give another address with --http"
        ) from None
    return listener, f"{shown}:{listener.getsockname()[1]}"
