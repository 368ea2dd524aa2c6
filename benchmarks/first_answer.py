"""The first answer after `pip install .` into a new environment, with an empty cache.

Each job is timed to its first line of output, on the tutorial's file. The package's build compiles
the kernels. A wheel built for another processor or Numba has none that fit, and then a stream
compiles all of its own before it starts.
"""

import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.harness import Comparison, seconds

_ROOT = Path(__file__).parents[1]
_TARGET_S = 13
_MINER = """
from stream_fim import Miner
miner = Miner(window=4, slide=2, min_count=2, min_confidence=0.9, emit=["rules"])
print(miner.add([["tea", "jam"], ["tea", "jam"], ["tea"], ["oil"]]))
"""
_JOBS = {
    "`mine`": ("-m", "stream_fim", "mine", "sales.csv"),
    "`Miner`": ("-c", _MINER),
    "`replay`": ("-m", "stream_fim", "replay", "sales.csv"),
}


def _python(folder: Path, *arguments: str | Path, whole: bool = False, **variables: str) -> None:
    """Run in the new environment, with a new cache, until it has printed a line."""
    variables |= os.environ | {"NUMBA_CACHE_DIR": mkdtemp(dir=folder)}
    for name in "PYTHONPATH", "STREAM_FIM_PRECOMPILE":
        variables.pop(name, None)
    command = folder / "env/bin/python", *arguments
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE) as process:
        if whole:
            assert process.communicate() and process.returncode == 0
        else:
            assert process.stdout.readline()
            process.kill()


def run() -> Iterator[Comparison]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        python = partial(_python, folder)
        kept = shutil.ignore_patterns(".*", "compiled", "__pycache__")
        source = shutil.copytree(_ROOT, folder / "source", ignore=kept)
        with (folder / "sales.csv").open("w") as sales:
            command = sys.executable, "-m", "stream_fim.simulation", "--days", "14"
            subprocess.run(command, stdout=sales, check=True)
        venv.create(folder / "env", with_pip=True)
        installing = "-m", "pip", "install", source
        install = seconds(lambda: python(*installing, whole=True), 1)
        for job, words in _JOBS.items():
            yield Comparison(job, seconds(partial(python, *words), 1), "the target", _TARGET_S)
        shutil.rmtree(next(folder.glob("env/**/native/compiled")))
        for job, words in _JOBS.items():
            cost = seconds(partial(python, *words), 1)
            yield Comparison(f"{job}, with no kernels that fit", cost, "the target", _TARGET_S)
        shutil.rmtree(folder / "env")
        venv.create(folder / "env", with_pip=True)
        bare = seconds(lambda: python(*installing, whole=True, HATCH_BUILD_NO_HOOKS="1"), 1)
        yield Comparison("`pip install .`", install, "without compiling", bare)
