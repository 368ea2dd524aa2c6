"""What an editor, a type checker and `help` see of the package."""

import inspect
import pydoc
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest

import stream_fim
from stream_fim import Miner, UsageError, mine, thresholds
from stream_fim.events.types import AnyEvent
from stream_fim.settings.keywords import MineKeywords, descriptions
from stream_fim.settings.stream import StreamSettings

SCRIPT = """\
from datetime import timedelta
from pathlib import Path

import polars as pl

import stream_fim
from stream_fim import LiftShifted, Miner, RuleEntered, mine, read, thresholds, to_frame

miner = Miner(window=timedelta(days=7), slide="1h", emit=["rules"], taxonomy=pl.DataFrame())
events = miner.add(read("sales.csv", timezone="UTC", item_column="PLU")) + miner.flush()
for event in events:
    if isinstance(event, RuleEntered):
        sides: tuple[str, ...] = event.antecedent + event.consequent
        print(event.confidense)  # attr-defined
    elif isinstance(event, LiftShifted):
        print(event.lift_now, event.now.count, stream_fim.__version__.upper())
        print(event.confidence)  # attr-defined
rows: int = to_frame(events).height + Miner.load("state").rules().height
result = mine("sales.csv", min_support="1%", taxonomy=Path("aisles.csv"), item_column="PLU")
offer: str = result.recommend(["tea"])[0].item
thresholds("sales.csv", taxonomy="aisles.csv", exclude="bag")
Miner(min_suport=0.01)  # call-arg
Miner(kind="close")  # arg-type
mine("sales.csv", window="7d")  # call-arg
thresholds("sales.csv", max_lenght=2)  # call-arg
read("sales.csv", item_colum="PLU")  # call-arg
stream_fim.Minor  # attr-defined
"""


def test_mypy_flags_the_mistakes_in_a_script_and_nothing_else(tmp_path):
    root = Path(stream_fim.__file__).parent
    assert (root / "py.typed").exists()
    # From the project's folder, where the cache of `make lint` saves most of the time.
    (script := tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "mypy", script]
    done = subprocess.run(command, cwd=root.parent, capture_output=True, text=True)
    errors = [line for line in done.stdout.splitlines() if ": error: " in line]
    found = [(int(line.split(":")[1]), line.rpartition("[")[2][:-1]) for line in errors]
    lines = enumerate(SCRIPT.splitlines(), 1)
    assert found == [(n, line.partition("# ")[2]) for n, line in lines if "# " in line], done


@pytest.mark.parametrize(
    ("front", "kind"), [(Miner, StreamSettings), (mine, MineKeywords), (thresholds, MineKeywords)]
)
def test_every_setting_is_in_the_signature_and_the_help(front, kind):
    parameters = inspect.signature(front).parameters.values()
    keywords = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    assert keywords == {field.name: field.default for field in fields(kind)}
    shown = pydoc.render_doc(front)
    assert all(text and text.splitlines()[0] in shown for text in descriptions(kind).values())


def test_a_misspelt_setting_gets_a_suggestion():
    for front in Miner, lambda **keywords: mine([["tea"]], **keywords):
        with pytest.raises(UsageError, match="did you mean min_support"):
            front(min_suport=0.1)


def test_every_event_class_is_exported():
    assert {kind.__name__ for kind in get_args(AnyEvent)} <= set(dir(stream_fim))
    assert all(getattr(stream_fim, name) for name in stream_fim.__all__)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, stream_fim; assert not {'numba', 'numpy', 'polars'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
