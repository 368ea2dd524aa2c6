"""The examples in the docs print what the docs show, and their links lead somewhere.

In a `python` block, the comment lines straight under a statement are its output, and all output
must be shown. In a `console` block, the lines under a `$` command must be among its output, in
order. A `console` block that shows no output is not run.
"""

import os
import re
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pytest

from tests import needs
from tests.terminal import on_a_terminal

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text()
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n", re.MULTILINE)
PUBLIC_DATA = re.compile(r"groceries\w*\.csv|online-retail|complete-journey|BreadBasket_DMS\.csv")


def blocks_of(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def check_python(text):
    names = {}
    for block in blocks_of(text, "python"):
        with redirect_stdout(StringIO()) as printed:
            exec(block, names)
        comments = "".join(re.findall(r"^[^#\n].*\n((?:#.*\n)+)", block, re.MULTILINE))
        shown = [line[2:] for line in comments.splitlines()]
        assert [line.rstrip() for line in printed.getvalue().splitlines()] == shown


def check_console(block, folder):
    for name in set(PUBLIC_DATA.findall(block)):
        (folder / name).symlink_to(needs.public_data(name))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    _, *parts = COMMAND.split(block)
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        # A dumb terminal gets neither colours nor a progress bar.
        environment = os.environ | {"PATH": path, "TERM": "dumb"}
        rest = comparable(on_a_terminal(["bash", "-c", command], folder, environment))
        for line in filter(None, map(comparable, shown.replace("...\n", "").splitlines())):
            assert f" {line} " in f" {rest} "
            rest = f" {rest} ".partition(f" {line} ")[2]


def comparable(text):
    """Without timings, and however it is wrapped."""
    return " ".join(re.sub(r"[\d.]+ s\b", "some s", text).split())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(PAGES[page], "python")])
def test_the_python_of_a_page_prints_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_python(PAGES[page])


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=f"{page} {number}")
        for page, text in PAGES.items()
        for number, block in enumerate(blocks_of(text, "console"), 1)
        if COMMAND.sub("", block)
    ],
)
def test_a_command_prints_what_its_page_shows(block, tmp_path):
    check_console(block, tmp_path)


@pytest.mark.parametrize("shown", ["# 3\n", "", "# 2\n# 2\n"])
def test_wrong_output_under_python_fails(shown):
    check_python("```python\n# A remark.\nprint(1 + 1)\n# 2\n```")
    with pytest.raises(AssertionError):
        check_python(f"```python\nprint(1 + 1)\n{shown}```")


@pytest.mark.parametrize("shown", ["13\n", "1\n", "12\n10\n"])
def test_wrong_output_under_a_command_fails(shown, tmp_path):
    check_console("$ seq 10 12\n10\n...\n12\n", tmp_path)
    with pytest.raises(AssertionError):
        check_console(f"$ seq 10 12\n{shown}", tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_links_within_the_project_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", PAGES[page])
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
