"""Nothing compiles in mid-stream.

The checks run in a new process, where a kernel has a signature only if it has been called with it
there, whatever other tests have left in the cache. This file is that process's script.
"""

import ast
import gc
import inspect
import json
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pytest

import stream_fim
from stream_fim import Miner, compare, mine
from stream_fim.cli.app import app
from stream_fim.kafka.warmup import JOBS
from stream_fim.native.compiler import Kernel
from stream_fim.native.precompiling import STREAM_JOBS
from stream_fim.settings.stream import OUTPUTS
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import story

ONE_SHOT = r"\.oneshot\.|: _enter_all"
"""The uses of kernels that no stream makes."""


def signatures():
    kernels = [found for found in gc.get_objects() if type(found) is Kernel]
    return {f"{k.__module__}.{k.__name__}{types}" for k in kernels for types in k.signatures}


def uncompiled():
    """The kernels that Python code names, and that have no signature, each after that module."""
    for name, module in list(sys.modules.items()):
        named = vars(module).items() if name.startswith("stream_fim.") else ()
        kernels = {alias: found for alias, found in named if type(found) is Kernel}
        for part in ast.parse(inspect.getsource(module)).body if kernels else ():
            if getattr(part, "name", None) not in kernels:
                used = {node.id for node in ast.walk(part) if isinstance(node, ast.Name)}
                yield from (f"{name}: {k}" for k in used & {*kernels} if not kernels[k].signatures)


def sales(count):
    rng = np.random.default_rng(1)
    return [
        {"id": n, "time": 1_700_000_000 + 60 * n, "store": f"s{n % 3}", "customer": n % 40}
        | {"items": [{"sku": int(s) + n // 500 * 9, "price": 1.5} for s in rng.zipf(1.5, 4) % 99]}
        for n in range(count)
    ]


def varied_streams(folder):
    feed = sales(2000)
    changes = [sale | {"items": ["tea"]} for sale in feed[-99::3]]
    changes += [sale | {"status": "voided"} for sale in feed[-98::3]]
    lines = pl.DataFrame(feed).explode("items").unnest("items")
    narrow = lines.cast({"id": pl.UInt16, "sku": pl.Int8, "price": pl.Float32})
    for settings in (
        {"window": "6h", "slide": "2h", "scope": "store", "emit": (*OUTPUTS, "sequences")},
        {"window": 300, "slide": 300, "min_count": 3, "kind": "closed", "measures": ["all"]},
    ):
        for data in feed + changes, narrow, lines.to_pandas(), [[1]]:
            miner = Miner(**settings)
            miner.add(data)
            miner.save(folder / "saved")
        miner = Miner.load(folder / "saved")
        miner.add(feed)
        miner.flush()
        miner.itemsets(), miner.rules(), miner.recommend(["1"], history=["2"]), miner.charts()

    chain = Chain(seed=5, baskets_a_day=3000, rhythm=0, changes=story(day=5))
    miner = Miner(window="5d", slide="12h", scope="store", min_support="1%")
    assert "item.shifted" in {event.type for event in miner.add(chain.days(0, 9))}
    miner.save(folder / "saved")
    Miner.load(folder / "saved").add(chain.days(9, 16))

    lines.write_parquet(folder / "lines.parquet")
    lines.write_csv(folder / "lines.csv")
    for file in "lines.parquet", "lines.csv":
        state = "--state", str(folder / f"{file}.state")
        app(["replay", str(folder / file), "--window", "8h", "--slide", "4h", *state])


def varied_jobs():
    feed = sales(600)
    for settings in (
        {},
        {"min_count": 3, "kind": "maximal"},
        {"min_count": 3, "partition_size": 999},
    ):
        result = mine(feed, **settings)
        result.itemsets(), result.rules(), list(result.events())
    compare(feed, this="store=s1", that="store=s2").products()


def main(report):
    for module in walk_packages(stream_fim.__path__, "stream_fim."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    for job in STREAM_JOBS:
        JOBS[job]()
    warm, missed = signatures(), {use for use in uncompiled() if not re.search(ONE_SHOT, use)}
    with TemporaryDirectory() as folder:
        varied_streams(Path(folder))
    found = {"streams": sorted(signatures() - warm)}
    for job in JOBS.keys() - STREAM_JOBS:
        JOBS[job]()
    warm, found["missed"] = signatures(), sorted(missed.union(uncompiled()))
    varied_jobs()
    report.write_text(json.dumps(found | {"jobs": sorted(signatures() - warm)}))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    report = tmp_path_factory.mktemp("warm-up") / "report.json"
    subprocess.run([sys.executable, "-P", __file__, report], stdout=subprocess.DEVNULL, check=True)
    return json.loads(report.read_text())


def test_the_warm_up_calls_every_kernel_that_python_code_can(found):
    assert found["missed"] == []


def test_streams_need_no_kernel_or_type_that_was_not_compiled_before_they_started(found):
    assert found["streams"] == []


def test_one_shot_jobs_need_none_that_the_build_leaves_out(found):
    assert found["jobs"] == []


if __name__ == "__main__":
    main(Path(sys.argv[1]))
