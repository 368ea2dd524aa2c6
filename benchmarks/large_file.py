"""The peak memory of `mine --algorithm partition` on a generated file of 20 million baskets.

    python -m benchmarks.large_file [--baskets N] [--form dat|jsonl|csv]

It needs about 8 GB in the temporary folder for csv, and under 4 GB otherwise.
"""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

_AT_A_TIME = 500_000


def _write(path: Path, size: int) -> None:
    """Baskets drawn at random from a pool. As messages and as receipt lines they have ids."""
    import polars as pl

    from benchmarks.workloads import generated

    pool = pl.DataFrame({"items": generated(_AT_A_TIME)})
    with path.open("wb") as file:
        for start in range(0, size, _AT_A_TIME):
            drawn = pool.sample(min(_AT_A_TIME, size - start), with_replacement=True, seed=start)
            receipts = drawn.with_row_index("id", start)
            if path.suffix == ".dat":
                drawn.select(pl.col("items").list.join(" ")).write_csv(file, include_header=False)
            elif path.suffix == ".jsonl":
                receipts.write_ndjson(file)
            else:
                lines = receipts.explode("items").select(receipt="id", item="items")
                lines.write_csv(file, include_header=start == 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baskets", type=int, default=20_000_000)
    parser.add_argument("--form", choices=["dat", "jsonl", "csv"], default="dat")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"baskets.{options.form}")
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write, path, options.baskets).result()
        command = [sys.executable, "-m", "stream_fim", "mine", path, "--algorithm", "partition"]
        started = perf_counter()
        process = subprocess.Popen([*command, "--min-support", "0.1%"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("mine failed")
        peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        print(
            f"{options.baskets:,} baskets, {path.stat().st_size / 1e6:,.0f} MB of {options.form}: "
            f"peak {peak_mb:,.0f} MB, {perf_counter() - started:.0f} s, "
            f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU"
        )


if __name__ == "__main__":
    main()
