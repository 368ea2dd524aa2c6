"""Tables, types and docstrings as Markdown."""

import ast
import inspect
import re
from collections.abc import Iterable
from itertools import pairwise


def table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    body = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    lines = [header, ["---"] * len(header), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def codes(words: Iterable[object]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def docstring(thing: object) -> str:
    """Its own docstring, with the examples fenced and NumPy-style headings in bold."""
    text = inspect.cleandoc(thing.__doc__ or "")
    text = re.sub(r"^>>>.*(?:\n.+)*", r"```pycon\n\g<0>\n```", text, flags=re.MULTILINE)
    text = re.sub(r"^(\w+)\n-{3,}$", r"**\1**\n", text, flags=re.MULTILINE)
    return re.sub(r"^([\w*]+)\n {4}(?=\S)", r"- `\1`: ", text, flags=re.MULTILINE)


def declared_fields(kind: type) -> list[tuple[str, str, str]]:
    """The name, the type as it is written and the docstring of each field in a class's body."""
    body = ast.parse(inspect.getsource(kind)).body[0].body
    return [
        (name, annotation, _text(following))
        for node, following in pairwise([*body, None])
        if isinstance(node, ast.AnnAssign)
        and not (name := ast.unparse(node.target)).startswith("_")
        and not (annotation := ast.unparse(node.annotation)).startswith("ClassVar")
    ]


def field_table(kind: type) -> str:
    rows = [(f"`{name}`", f"`{type_}`", text) for name, type_, text in declared_fields(kind)]
    return table(["Field", "Type", "Notes"], rows)


def _text(node: ast.stmt | None) -> str:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return str(node.value.value) if is_text else ""
