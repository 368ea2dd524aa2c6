"""The columns of some messages, or of their lines, by role."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from stream_fim.input.messages import values
from stream_fim.input.schema.flatten import ABSENT, CHANGED, Absent, Fields, first_present
from stream_fim.input.schema.messages import LINE_ROLES, Schema
from stream_fim.input.schema.sales import markers_among, verdict_of
from stream_fim.native.arrays import Ints
from stream_fim.settings.roles import is_ambiguous, proposals, recognise

BARE = "\0"
"""The key under which a bare item stands among lines, and a bare list among messages."""


class FieldsByRole:
    """A role's field is the one given, else the schema's, else a record's best usual name.

    So what one record gives never depends on the others. `given` has, for each column to join,
    the paths at which it may be.
    """

    def __init__(
        self, records: list[Any], given: dict[str, list[list[str]]], schema: Schema, in_line: bool
    ) -> None:
        self.fields, self.size = Fields(records), len(records)
        self.found: set[str] = set()
        """The roles whose given paths some record has."""
        is_flat = schema.is_lines and "items" not in schema.roles
        self._chosen = {
            role: names
            for role, names in schema.roles.items()
            if is_flat or (role in LINE_ROLES) == in_line
        }
        self._given, self._in_line = given, in_line
        self._names = list(self.fields.names())
        self._proposed = proposals(self._names, in_line)
        self._taken = {path for columns in given.values() for paths in columns for path in paths}
        self._taken.update(*self._chosen.values())

    def is_given(self, role: str) -> bool:
        return role in self._given

    def columns(self, role: str) -> list[list[Any]]:
        """The columns to join for the role."""
        if role in self._given:
            found = [first_present(map(self.fields.column, paths)) for paths in self._given[role]]
            self.found |= {role} if all(found) else set()
        elif len(chosen := self._chosen.get(role, ("",))) != 1:
            found = [self.first([name]) for name in chosen]
        else:
            found = [self.first(filter(None, [*chosen, *self.usual(role)]))]
        return list(filter(None, found))

    def products(self) -> tuple[list[Any], list[Any] | None]:
        """Each line's item, and its description. With no code, the name is the item."""
        bare, nothing = self.fields.column(BARE), [ABSENT] * self.size
        texts = first_present(self.columns("description"))
        if "item" in self._given:
            return first_present([bare, *self.columns("item")]) or nothing, texts
        codes = self.first([*self._chosen.get("item", ()), *self.usual("code")])
        codes, names = first_present([bare, codes]) or nothing, self.first(self.usual("item"))
        if not names and not (texts and Absent in map(type, codes)):
            return codes, texts
        rows = zip(codes, names or nothing, texts or nothing, strict=True)
        present = [[value for value in row if value is not ABSENT] for row in rows]
        return [p[0] if p else ABSENT for p in present], [p[-1] if p[1:] else None for p in present]

    def usual(self, role: str) -> list[str]:
        names = self._proposed.get(role, ())
        return [
            n for n in names if n not in self._taken and not is_ambiguous(n, role, self._in_line)
        ]

    def first(self, paths: Iterable[str]) -> list[Any] | None:
        return first_present(map(values.scalars, map(self.fields.column, paths)))

    def spare(self, record: dict[Any, Any]) -> dict[Any, Any]:
        """A record's fields that have no role."""
        taken = {*recognise(record).values(), *self._taken, BARE, CHANGED}
        return {key: value for key, value in record.items() if key not in taken}

    def verdicts(self) -> Ints | None:
        """What each record's type, status and flags say. None if all are sales."""
        found = None
        for name, role in markers_among(self._names, self._in_line, self._chosen):
            texts = values.labels([self.first([name]) or []], self.size, None)
            said = {text: verdict_of(text or "", name, role) for text in set(texts)}
            if any(said.values()):
                column = np.fromiter(map(said.__getitem__, texts), np.int8, self.size)
                found = column if found is None else np.maximum(found, column)
        return found
