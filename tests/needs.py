"""Outside parts that a test needs. A missing one skips the test, except in CI."""

import os
import shutil
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest


def missing(why):
    if os.environ.get("CI"):
        pytest.fail(why)
    pytest.skip(why)


def program(name):
    return shutil.which(name) or missing(f"needs {name} on the PATH")


def module(name):
    return import_module(name) if find_spec(name) else missing(f"needs {name}: run `make peers`")


def public_data(name):
    folder = os.environ.get("STREAM_FIM_DATA")
    if not folder or not Path(folder, name).exists():
        missing(f"needs {name} in the folder that STREAM_FIM_DATA names")
    return Path(folder, name).resolve()
