import os
import shutil
import subprocess
import sys
from pathlib import Path

import stream_fim

SCRIPT = """
from stream_fim.arrays import Ragged
from stream_fim.mining.table import set_keys
print(set_keys(Ragged.of([[1]]))[0], len(set_keys.stats.cache_hits))
"""


def test_a_cached_kernel_is_used_until_an_upgrade_changes_what_it_calls(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__", "static")
    package = shutil.copytree(
        Path(stream_fim.__file__).parent, tmp_path / "stream_fim", ignore=skipped
    )

    def key_and_hits():
        command, env = [sys.executable, "-c", SCRIPT], os.environ | {"PYTHONPATH": str(tmp_path)}
        return tuple(map(int, subprocess.check_output(command, cwd=tmp_path, env=env).split()))

    key, _ = key_and_hits()
    assert key_and_hits() == (key, 1)
    hashing = package / "hashing.py"
    hashing.write_text(hashing.read_text().replace("uint64(31)", "uint64(3)"))
    assert key_and_hits()[0] != key
