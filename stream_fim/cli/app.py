"""The `stream-fim` command: its subcommands, where settings come from, and exit statuses."""

import atexit
import gc
import logging
import os
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Any, get_origin

from cyclopts import App, CycloptsError, CycloptsPanel, Parameter, config

from stream_fim.cli.help import Help
from stream_fim.cli.logs import configure_logging
from stream_fim.errors import StreamFimError, UsageError
from stream_fim.escaping.terminal import printable_lines
from stream_fim.settings.values import suggestion

COMMANDS = {
    "demo": "Watch a simulated chain of shops, with no broker.",
    "replay": "Slide a window over files, and print what changes.",
    "mine": "Mine files once, with no window.",
    "backtest": "Show how often the offers would have been right on past sales.",
    "compare": "Rank what differs between two sets of baskets.",
    "worker": "Mine baskets from Kafka, and publish what changes.",
    "serve": "Serve the dashboard and the API from the output topics.",
    "notify": "Deliver incidents to chat, e-mail, a webhook or Alertmanager.",
    "produce": "Send files to the input topic.",
    "tail": "Follow the output topics.",
    "inspect": "Show a stored window, and check it.",
}


def _lines(kind: Any, value: str) -> list[str]:
    """A variable's values are one a line, since a product's name can hold spaces and commas."""
    return value.splitlines() if get_origin(kind) in (tuple, list) else [value]


app = App(
    name="stream-fim",
    help="Exact frequent itemsets, rules and lift shifts over a sliding window of baskets.",
    default_parameter=Parameter(negative_iterable=(), env_var_split=_lines),
    help_formatter=Help(),
    result_action="return_value",
    exit_on_error=False,
    error_formatter=lambda error: CycloptsPanel(printable_lines(str(error))),
)
for _place, (_name, _summary) in enumerate(COMMANDS.items()):
    app.command(f"stream_fim.cli.{_name}:{_name}", name=_name, help=_summary, sort_key=_place)


@app.meta.default
def _run(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    config_file: Annotated[
        Path | None, Parameter(name="--config", env_var="STREAM_FIM_CONFIG")
    ] = None,
) -> None:
    """
    Parameters
    ----------
    config_file
        A TOML file of settings. Flags, then STREAM_FIM_* variables, take precedence over it.
    """
    sources: list[Any] = [config.Env("STREAM_FIM_", command=False, show=False)]
    if config_file is not None:
        # One file serves every command, so each passes over the others' keys.
        settings = _read_config(config_file)
        sources.append(
            config.Dict(
                settings, source=str(config_file), use_commands_as_keys=False, allow_unknown=True
            )
        )
    app.config = sources
    app(tokens)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the settings in {path}: {error}") from None
    known = {
        name.removeprefix("--").replace("-", "_")
        for command in COMMANDS
        for argument in app[command].assemble_argument_collection()
        for name in argument.names
    }
    for key in table:
        if key.replace("-", "_") not in known:
            raise UsageError(f"{path} has an unknown setting {key!r}{suggestion(key, known)}")
    return {key.replace("_", "-"): value for key, value in table.items()}


def main() -> int:
    configure_logging()
    gc.set_threshold(500_000)  # Imports and events make objects by the thousand, and few cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # It is not used, and its threads spin.
    atexit.register(gc.freeze)  # The last collection would spend a quarter second on Numba.
    try:
        app.meta(sys.argv[1:], exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:  # Cyclopts has printed it.
        return 2
    except BrokenPipeError:  # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except (StreamFimError, OSError) as error:
        logging.error("stream-fim: %s", error)
        return 2 if isinstance(error, UsageError) else 1
    return 0
