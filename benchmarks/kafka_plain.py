"""The baseline: a plain Faust agent that counts raw messages, and prints its CPU time for each."""

import os
import sys
import time
from typing import Any


def main(broker: str, topic: str, folder: str, warm_up: str, measured: str) -> None:
    import faust

    app = faust.App("plain", broker=f"kafka://{broker}", datadir=folder, web_enabled=False)

    @app.agent(app.topic(topic, value_serializer="raw"))
    async def count(stream: Any) -> None:
        seen, first, last = 0, int(warm_up), int(warm_up) + int(measured)
        async for _ in stream:
            seen += 1
            if seen == first:
                started = time.process_time()
            elif seen == last:
                print("\n", (time.process_time() - started) / int(measured), flush=True)
                os._exit(0)

    faust.Worker(
        app, loglevel="error", quiet=True, redirect_stdouts=False
    ).execute_from_commandline()


if __name__ == "__main__":
    main(*sys.argv[1:])
