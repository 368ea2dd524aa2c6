"""Commands and settings, from the command line's own parser."""

from collections import defaultdict
from collections.abc import Iterator
from inspect import Parameter

from cyclopts import Argument

from stream_fim.cli.app import COMMANDS, app
from stream_fim.cli.help import _SUBJECT_OF
from tools.reference.markdown import codes, docstring, table

_INTRODUCTION = """\
# Commands and settings

A setting is a flag, a variable and a key in the TOML file given with `--config`, in that order of
precedence. One file can serve all the commands. In a variable, the values of a list go on separate
lines. The key is also the keyword in [Python](python.md), for settings of mining and input."""


def paragraphs() -> Iterator[str]:
    yield _INTRODUCTION
    yield "## Commands"
    subjects: dict[str, dict[tuple[str, ...], list[str]]] = defaultdict(lambda: defaultdict(list))
    for command in COMMANDS:
        yield f"### {command}"
        yield docstring(app[command].default_command).partition("**Parameters**")[0].strip()
        own = []
        for argument in app[command].assemble_argument_collection(parse_docstring=True):
            if not argument.show:
                continue
            group = argument.parameter.group[0].name
            if subject := _SUBJECT_OF.get(argument.name) if group == "Mining" else None:
                subjects[subject][_row(argument)].append(command)
            elif argument.keys:  # It is a field of a settings class, which commands share.
                subjects[group][_row(argument)].append(command)
            else:
                own.append(_row(argument))
        yield table(["Setting", "Default", "Meaning"], own)
    for subject, rows in sorted(subjects.items()):
        yield f"## {subject}"
        header = ["Setting", "Default", "Meaning", "Commands"]
        yield table(header, [(*row, ", ".join(commands)) for row, commands in rows.items()])


def _row(argument: Argument) -> tuple[str, ...]:
    names = f"`{argument.name}`"
    if argument.name.startswith("--"):
        key = argument.name.removeprefix("--").replace("-", "_")
        flags = [name for name in argument.names if not name.startswith("--empty-")]
        names = f"`{key}`<br>{codes(flags)}<br>`STREAM_FIM_{key.upper()}`"
    default = argument.field_info.default
    if isinstance(default, tuple):
        default = ",".join(map(str, default))
    shown = "" if default in (None, "", Parameter.empty) else f"`{default}`"
    choices = f" One of {codes(words)}." if (words := argument.get_choices()) else ""
    return names, shown, (argument.parameter.help or "") + choices
