"""Users' text, made inert for chat and e-mail.

Each service has markup of its own, and several mention people or make links even in plain text. So
nothing is escaped for one of them: what any would act on is replaced by something that looks alike.
"""

import re

from stream_fim.escaping.terminal import printable

_ALIKE = {ord(mark): ord(mark) + 0xFEE0 for mark in "@#*~`|[]\\$^"}  # Their full-width forms.
_ALIKE |= {ord("<"): 0x2039, ord(">"): 0x203A}
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
# The mark in scheme://, :emoji:, shop.example, 10.0.0.1, &entity;, /command and {{template}}.
_JOINTS = re.compile(
    r":(?!\d\d\b)(?=\S)|[.\u3002\uff0e\uff61](?=[^\W\d_]{2}|\d+\.\d)|&(?=\w+;)|(?<!\S)/(?=\w)|\{(?=\{)"
)


def inert(text: str) -> str:
    """
    >>> inert("M&M's 1.5 L, 50% off at 10:30 (product_type)")
    "M&M's 1.5 L, 50% off at 10:30 (product_type)"
    >>> inert("see https://shop.example :tada:")
    'see https: //shop. example : tada:'
    """
    alike = _EMPHASIS.sub("\uff3f", printable(" ".join(text.split())).translate(_ALIKE))
    return _JOINTS.sub(r"\g<0> ", alike)
