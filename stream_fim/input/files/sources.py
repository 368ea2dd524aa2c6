"""What the user named, as a list of things to read."""

import os
import re
import signal
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from stream_fim.errors import UsageError

STDIN = "-"
MAX_LOADED_BYTES = 1 << 30
"""For what cannot be read as a stream: a workbook, or Parquet that is itself compressed."""
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
_DATA = {".csv", ".tsv", ".txt", ".dat", ".json", ".jsonl", ".ndjson", *WORKBOOKS, *PARQUET}
_NOT_TABLES = {".pdf", ".xml", ".html", ".htm", ".docx", ".db", ".sqlite", ".sql", ".tar", ".tgz"}
"""Exports that would otherwise pass for rows of words."""


@dataclass(frozen=True, eq=False)
class Source:
    """A file, a member of a zip archive, standard input or a data frame."""

    name: str
    path: Path | None = None
    member: str | None = None
    frame: Any = None
    size: int = 0
    """Bytes as stored, or 0 where that is not known."""
    is_pipe: bool = False
    """It can be read only once, and its records may still be on their way."""

    @cached_property
    def suffix(self) -> str:
        return _suffix(self.name)

    @contextmanager
    def stored(self) -> Iterator[IO[bytes]]:
        """Its bytes, still compressed if they are."""
        if self.is_pipe:
            # Polars has Ctrl-C restart a read, which on a silent pipe would then never end.
            with suppress(AttributeError, ValueError):  # Windows, or not the main thread
                signal.siginterrupt(signal.SIGINT, True)
        with ExitStack() as stack:
            if self.path is None:
                yield sys.stdin.buffer
            elif self.member is None:
                yield stack.enter_context(self.path.open("rb"))
            else:
                archive = stack.enter_context(zipfile.ZipFile(self.path))
                yield stack.enter_context(archive.open(self.member))

    def loaded(self, limit: int) -> bytes:
        """All its bytes, unpacked."""
        with self.stored() as stored, decompressed(stored) as stream:
            return whole(iter(partial(stream.read, 1 << 20), b""), limit)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Name it in any failure to read it."""
        try:
            yield
        except UsageError as error:
            raise UsageError(f"{self.name}: {error}") from None
        except Exception as error:
            # Each decompressor and format has errors of its own, with no common base.
            is_ours = type(error).__module__.startswith(("builtins", "stream_fim", "numpy"))
            if is_ours and not isinstance(error, OSError | EOFError):
                raise
            cause = str(error).partition("\n")[0]
            raise UsageError(f"cannot read {self.name}: {cause}") from None


def whole(chunks: Iterator[bytes], limit: int) -> bytes:
    data = BytesIO()
    for chunk in chunks:
        if data.tell() + len(chunk) > limit:
            raise UsageError(
                f"it comes to over {limit >> 20:,} MiB, the limit for a file of its kind "
                "that must be loaded whole"
            )
        data.write(chunk)
    return data.getvalue()


def decompressed(stored: IO[bytes]) -> Any:
    return xopen(stored, "rb", threads=0)


def is_frame(value: Any) -> bool:
    """Whether it is a pandas or Polars frame, without importing pandas to find out."""
    return hasattr(type(value), "columns")


def is_input(value: Any) -> bool:
    """Whether it is a path, a frame or a list of those, and not the baskets themselves."""
    parts = value if isinstance(value, list | tuple) and value else [value]
    return all(isinstance(part, str | os.PathLike) or is_frame(part) for part in parts)


def sources_of(inputs: Any) -> list[Source]:
    """Each file once, with folders and zip archives opened out."""
    named = inputs if isinstance(inputs, list | tuple) else [inputs]
    sources = [source for given in named for source in _expand(given)]
    if len(named) > 1:
        sources = list({(s.path.resolve(), s.member) if s.path else s: s for s in sources}.values())
    if not sources:
        raise UsageError("name a file or a folder, or - for standard input")
    return sources


def _expand(given: Any) -> list[Source]:
    if is_frame(given):
        return [Source("frame", frame=given)]
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"expected a path or a data frame; got a {type(given).__name__}")
    if str(given) == STDIN:
        return [Source("standard input", is_pipe=True)]
    path = Path(given).expanduser()
    if path.is_dir():
        folders = ((Path(folder).relative_to(path), names) for folder, _, names in os.walk(path))
        files = [str(folder / name) for folder, names in folders for name in names]
        return [source for name in _data_files(path, files) for source in _in_file(path / name)]
    if not path.exists():
        raise UsageError(f"there is no file or folder {path}")
    return _in_file(path) if path.is_file() else [Source(str(path), path, is_pipe=True)]


def _in_file(path: Path) -> list[Source]:
    if _suffix(path.name) in _NOT_TABLES:
        raise UsageError(f"cannot read {path}; export it as CSV, JSON Lines, Parquet or xlsx")
    if path.suffix.lower() != ".zip":
        return [Source(str(path).encode(errors="replace").decode(), path, size=path.stat().st_size)]
    try:
        with zipfile.ZipFile(path) as archive:
            return [
                Source(f"{path}/{name}", path, name, size=archive.getinfo(name).file_size)
                for name in _data_files(path, archive.namelist())
            ]
    except zipfile.BadZipFile as error:
        raise UsageError(f"cannot read {path}: {error}") from None


def _data_files(container: Path, names: list[str]) -> list[str]:
    """Without notes, hidden files and lock files, and with day2 before day10."""
    aside = re.compile(r"(^|[/\\])([._]|~\$|readme|licen[cs]e)", re.IGNORECASE)
    chosen = [n for n in names if _suffix(n) in {*_DATA, ".zip"} and not aside.search(n)]
    if not chosen:
        raise UsageError(f"{container} holds no file ending in {', '.join(sorted(_DATA))}")
    return sorted(chosen, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))


def _suffix(name: str) -> str:
    """
    >>> _suffix("March.CSV.gz"), _suffix("v1.0/sales")
    ('.csv', '')
    """
    found = re.search(r"(\.\w+)(\.(gz|bz2|xz|zst))?$", name.lower())
    return found[1] if found else ""
