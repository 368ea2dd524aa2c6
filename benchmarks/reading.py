"""Reading files and messages, beside Polars and msgspec doing the least that the job needs."""

import gzip
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import polars as pl

from benchmarks.harness import Comparison, public_file, seconds
from stream_fim.input.files.reader import read_files
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.settings.reading import ReadSettings


def run() -> Iterator[Comparison]:
    with TemporaryDirectory() as scratch:
        folder = public_file("online-retail") or _generated_lines(Path(scratch, "generated"))
        ours = seconds(lambda: _read(folder), 5)
        polars = seconds(lambda: _polars_groups(folder), 5)
        yield Comparison(f"read {folder.name} (receipt lines)", ours, "Polars", polars)
        once, tenfold = (_copied(folder, Path(scratch, str(n)), n) for n in (1, 10))
        ours, expected = (
            seconds(lambda: _read(tenfold)),
            seconds(lambda: [_read(once) for _ in range(10)]),
        )
        yield Comparison(
            f"read {folder.name} at ten times the size", ours, "ten reads of it", expected
        )
        baskets = _generated_baskets(100_000)
        if not (rows := public_file("retail.dat")):
            rows = Path(scratch, "generated.dat")
            rows.write_text("".join(f"{' '.join(basket)}\n" for basket in baskets))
        split = seconds(lambda: [line.split() for line in rows.read_text().splitlines()])
        yield Comparison(f"read {rows.name}", seconds(lambda: _read(rows)), "str.split", split)
    yield from _messages(baskets)


def _read(path: Path) -> None:
    deque(read_files(path), maxlen=0)


def _polars_groups(folder: Path) -> pl.DataFrame:
    """With no netting, no times and no account."""
    lines = pl.read_csv(folder / "*.csv.gz", infer_schema=False)
    return lines.group_by("InvoiceNo").agg("StockCode")


def _messages(baskets: list[list[str]]) -> Iterator[Comparison]:
    receipt = {"time": "2026-03-01T09:30:00Z", "store": "s12"}
    shapes = {
        "items only": lambda n, items: {"items": items},
        "id, time and store": lambda n, items: {"id": f"r-{n}", "items": items} | receipt,
        "lines with quantities": lambda n, items: (
            {
                "id": f"r-{n}",
                "items": [{"sku": item, "quantity": 2, "price": 3.5} for item in items],
            }
            | receipt
        ),
    }
    shapes["other names and further fields"] = lambda n, items: {
        "order_id": n,
        "timestamp": 1_772_357_400,
        "currency": "EUR",
        "lines": [{"product_id": item, "qty": 1, "vat": 20} for item in items],
    }
    decode = MessageDecoder(ReadSettings(), None).decode
    for name, shape in shapes.items():
        values = [msgspec.json.encode(shape(n, items)) for n, items in enumerate(baskets[:2000])]
        ours = seconds(lambda values=values: decode(values), 20)
        bare = seconds(lambda values=values: list(map(msgspec.json.decode, values)), 20)
        each = 1e6 / len(values)
        yield Comparison(
            f"decode a message: {name}", ours * each, "msgspec alone", bare * each, "µs"
        )


def _generated_baskets(count: int) -> list[list[str]]:
    codes = np.random.default_rng(0).zipf(1.3, (count, 10)) % 16_000
    return codes.astype(str).tolist()


def _generated_lines(folder: Path) -> Path:
    rng, lines = np.random.default_rng(0), 1800
    folder.mkdir()
    for day in range(300):
        receipts = np.sort(rng.integers(0, 85, lines))
        codes = pl.Series(rng.integers(20_000, 24_000, lines)).cast(pl.String)
        minutes = np.datetime64("2024-01-01T08:00") + day * 1440 + receipts * 5
        frame = pl.DataFrame(
            {
                "InvoiceNo": 500_000 + day * 85 + receipts,
                "StockCode": codes,
                "Description": "A PRODUCT WITH THE CODE " + codes,
                "Quantity": rng.integers(-1, 24, lines),
                "InvoiceDate": minutes.astype("datetime64[ms]"),
                "UnitPrice": rng.integers(50, 999, lines) / 100,
            }
        )
        (folder / f"{day}.csv.gz").write_bytes(gzip.compress(frame.write_csv().encode(), 1))
    return folder


def _copied(folder: Path, larger: Path, copies: int) -> Path:
    """Each copy has receipt numbers of its own."""
    larger.mkdir()
    for path in folder.glob("*.csv.gz"):
        header, lines = gzip.decompress(path.read_bytes()).split(b"\n", 1)
        for copy in range(copies):
            renumbered = (b"\n" + lines.rstrip()).replace(b"\n", b"\n%d" % copy)
            (larger / f"{copy}-{path.name}").write_bytes(gzip.compress(header + renumbered, 1))
    return larger
