import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_packages():
    for path in (ROOT / "stream_fim").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def normal(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_the_declared_dependencies_are_those_that_are_imported():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    # Only `pandas_rules` and its like import pandas, for users who have it.
    packages = set(imported_packages()) - sys.stdlib_module_names - {"stream_fim", "pandas"}
    owners = packages_distributions()
    imported = {normal(owners[package][0]) for package in packages}
    assert set(map(normal, declared)) == imported | {"tzdata"}
