"""The examples in the docs print what the docs show, and their links lead somewhere.

In a `python` block, the comment lines straight under a statement are its output, and all output
must be shown. In a `console` block, the lines under a `$` command must be among its output, in
order. A `console` block that shows no output is not run. A page's blocks share one folder.
"""

import os
import re
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pytest

from benchmarks.__main__ import with_section
from tests import needs
from tests.terminal import on_a_terminal
from tools import reference

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text()
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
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
        (folder / name).unlink(missing_ok=True)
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


def sessions_of(text):
    return [block for block in blocks_of(text, "console") if COMMAND.sub("", block)]


@pytest.mark.parametrize("page", [page for page in PAGES if sessions_of(PAGES[page])])
def test_the_commands_of_a_page_print_what_it_shows(page, tmp_path):
    for block in sessions_of(PAGES[page]):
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


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = (ROOT / page).parent / file if file else ROOT / page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES)
def test_links_within_the_project_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", PAGES[page])
    assert [link for link in links if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("link", ["absent.md", "#absent", "docs/glossary.md#absent"])
def test_a_link_to_nothing_fails(link):
    assert not leads_somewhere("README.md", link)


def test_the_reference_is_what_the_code_gives():
    stale = [path.name for path, text in reference.pages().items() if path.read_text() != text]
    assert stale == [], "run `make docs`"


def test_a_benchmark_suite_replaces_only_its_own_section():
    page = "# Title\n\n## one\n\nold\n\n## one_more\n\nkept\n"
    assert with_section(page, "one", "new") == page.replace("old", "new")
    assert with_section(page, "two", "new") == page + "\n## two\n\nnew\n"
