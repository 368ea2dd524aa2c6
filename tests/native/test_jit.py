import shutil
import subprocess
import sys
from pathlib import Path

import stream_fim
from stream_fim.mining.table import set_keys
from stream_fim.native import cache
from stream_fim.native.arrays import Ragged

SCRIPT = """
from stream_fim.native.arrays import Ragged
from stream_fim.mining.table import set_keys
print(set_keys(Ragged.of([[1]]))[0], len(set_keys.stats.cache_hits))
"""


def copy_of_package(folder):
    skipped = shutil.ignore_patterns("compiled", "static")
    return shutil.copytree(Path(stream_fim.__file__).parent, folder / "stream_fim", ignore=skipped)


def run_in(folder, script=SCRIPT, **variables):
    """The key, how many kernels were loaded and not compiled, and what was said."""
    env = {"PYTHONPATH": str(folder), "HOME": str(folder / "home"), **variables}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return *map(int, run.stdout.split()), run.stderr


def test_kernels_go_where_the_package_goes_and_serve_only_their_processor_and_source(tmp_path):
    copy_of_package(tmp_path / "build")
    key, *_ = run_in(tmp_path / "build")
    installed = (tmp_path / "build").rename(tmp_path / "installed")
    assert run_in(installed, NUMBA_CACHE_DIR=str(tmp_path / "empty")) == (key, 1, "")
    assert run_in(installed, NUMBA_CPU_NAME="generic")[:2] == (key, 0)
    hashing = installed / "stream_fim" / "native" / "hashing.py"
    hashing.write_text(hashing.read_text().replace("uint64(31)", "uint64(3)"))
    assert run_in(installed)[0] != key


def test_a_miner_that_finds_no_kernels_runs_the_warm_up_first_and_only_once(tmp_path):
    warm_up = f"import sys\nif sys.argv[1] == 'alerts': exec({SCRIPT!r})"
    (copy_of_package(tmp_path) / "kafka" / "warmup.py").write_text(warm_up)
    script = "from stream_fim import Miner; Miner()" + SCRIPT
    _, loaded, said = run_in(tmp_path, script)
    assert loaded == 1 and "Compiling the kernels for this machine" in said
    assert run_in(tmp_path, script)[1:] == (1, "")


def test_with_nowhere_to_write_it_compiles_without_a_cache_and_says_so(tmp_path):
    # Files stand where the folders would go, which stops even root.
    (copy_of_package(tmp_path) / "native" / "compiled").touch()
    (tmp_path / "home").touch()
    key, loaded, said = run_in(tmp_path)
    assert (key, loaded) == (set_keys(Ragged.of([[1]]))[0], 0)
    assert "set NUMBA_CACHE_DIR" in said


def test_a_damaged_file_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_places", lambda: [tmp_path])
    monkeypatch.setattr(cache, "writable_folder", lambda: tmp_path)
    cache.write("key", b"code")
    assert cache.read("key") == b"code"
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert cache.read("key") is None


def test_a_read_only_array_runs_the_code_of_a_writable_one():
    itemsets = Ragged.of([[1, 2]])
    key, signatures = set_keys(itemsets)[0], set_keys.signatures
    itemsets.values.flags.writeable = False
    assert (set_keys(itemsets)[0], set_keys.signatures) == (key, signatures)
