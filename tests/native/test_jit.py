import os
import shutil
import subprocess
import sys
from pathlib import Path

import stream_fim
from stream_fim.mining.table import set_keys
from stream_fim.native.arrays import Ragged

SCRIPT = """
from stream_fim.native.arrays import Ragged
from stream_fim.mining.table import set_keys
print(set_keys(Ragged.of([[1]]))[0], len(set_keys.stats.cache_hits))
"""


def copy_of_package(folder):
    skipped = shutil.ignore_patterns("__pycache__", "static")
    return shutil.copytree(Path(stream_fim.__file__).parent, folder / "stream_fim", ignore=skipped)


def test_a_cached_kernel_is_used_until_an_upgrade_changes_what_it_calls(tmp_path):
    package = copy_of_package(tmp_path)

    def key_and_hits():
        command, env = [sys.executable, "-c", SCRIPT], os.environ | {"PYTHONPATH": str(tmp_path)}
        return tuple(map(int, subprocess.check_output(command, cwd=tmp_path, env=env).split()))

    key, _ = key_and_hits()
    assert key_and_hits() == (key, 1)
    hashing = package / "native" / "hashing.py"
    hashing.write_text(hashing.read_text().replace("uint64(31)", "uint64(3)"))
    assert key_and_hits()[0] != key


def test_with_nowhere_to_write_it_compiles_without_a_cache_and_says_so(tmp_path):
    # Files stand where the folders would go, which stops even root.
    for folder in copy_of_package(tmp_path).glob("**/"):
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    env = {"PYTHONPATH": str(tmp_path), "HOME": str(home)}
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert run.stdout.split() == [str(set_keys(Ragged.of([[1]]))[0]), "0"]
    assert "set NUMBA_CACHE_DIR" in run.stderr
