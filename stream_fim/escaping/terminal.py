"""Users' text, made safe to show on a terminal."""

import re

# Controls and direction marks, with which a product's name could redraw the screen.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable_lines(text: str) -> str:
    r"""With every control but the line feed written as Python would.

    >>> print(printable_lines("tea\x1b[2J"))
    tea\x1b[2J
    """
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def printable(text: str) -> str:
    """The same, kept to one line."""
    return printable_lines(text).replace("\n", r"\n")


def printable_data(data: bytes) -> bytes:
    r"""CSV or JSON, with controls written as JSON would, so that JSON means what it did.

    >>> printable_data('"tea\x9b2J"\n'.encode())
    b'"tea\\u009b2J"\n'
    """
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", data.decode()).encode()
