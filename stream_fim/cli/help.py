"""How `--help` lists the flags: by subject, and with defaults as they would be typed."""

import re
from dataclasses import fields
from typing import Any

from cyclopts.help import DefaultFormatter, HelpEntry, HelpPanel

from stream_fim.settings.alerts import AlertSettings
from stream_fim.settings.catalogue import CatalogueSettings
from stream_fim.settings.dimensions import DimensionSettings
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.patterns import ItemsetSettings
from stream_fim.settings.rules import RuleSettings
from stream_fim.settings.sequences import SequenceSettings
from stream_fim.settings.stream import StreamSettings

_SUBJECTS: dict[Any, str] = {
    StreamSettings: "Window and events",
    ItemsetSettings: "Itemsets",
    RuleSettings: "Rules",
    AlertSettings: "Alerts",
    CatalogueSettings: "Products",
    DimensionSettings: "Categories and attributes",
    SequenceSettings: "Sequences",
    MineSettings: "Algorithm",
}
# A setting's subject is the class that declares it, which is the smallest that has it.
_SUBJECT_OF = {
    f"--{field.name.replace('_', '-')}": _SUBJECTS[kind]
    for kind in sorted(_SUBJECTS, key=lambda kind: -len(fields(kind)))
    for field in fields(kind)
}


class Help(DefaultFormatter):
    def __call__(self, console: Any, options: Any, panel: HelpPanel) -> None:
        panels: dict[Any, list[HelpEntry]] = {title: [] for title in _SUBJECTS.values()}
        for entry in panel.entries:
            title = _SUBJECT_OF.get(entry.names[0]) if panel.title == "Mining" else None
            panels.setdefault(title or panel.title, []).append(_plain(entry))
        for title, entries in panels.items():
            if entries:
                super().__call__(console, options, panel.copy(title=title, entries=entries))


def _plain(entry: HelpEntry) -> HelpEntry:
    default = re.sub(r"[()' ]", "", entry.default or "")
    metavar = re.sub(r"(FLOAT|INT)\|STR", "VALUE", entry.metavar or "").replace("STR", "TEXT")
    return entry.copy(
        default=None if default in ("", "False") else default, metavar=metavar or None
    )
