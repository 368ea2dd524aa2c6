"""One cell's number, in the many ways that tables spell them."""

import re
from unicodedata import normalize

import numpy as np

_NUMBER = re.compile(r"[^\w(+.,-]*([(+-]?)[^\w.,]*([\d.,]*\d[.,]?)(-?)\)?[^\d]{0,5}")


def number(text: str, decimal_comma: bool = False) -> float:
    """
    >>> [number(text) for text in ("£1,234.50", "(2)", "2-", "−1", "0,5 kg", "1e3", "two")]
    [1234.5, -2.0, -2.0, -1.0, 0.5, 1000.0, nan]
    """
    text = re.sub(r"[\s'’]", "", normalize("NFKC", text)).replace("−", "-")
    if not (match := len(text) < 50 and _NUMBER.fullmatch(text)):
        return float(text) if re.fullmatch(r"[+-]?\d+(\.\d+)?[eE][+-]?\d+", text) else np.nan
    sign, digits, trailing_minus = match.groups()
    thousands = r"\." if decimal_comma else ","
    if "." in digits and "," in digits:
        thousands = r"\." if digits.rfind(",") > digits.rfind(".") else ","
    digits = re.sub(rf"(?<=\d)(?<!^0){thousands}(?=\d{{3}}(?!\d))", "", digits).replace(",", ".")
    if digits.count(".") > 1:
        return np.nan
    return -float(digits) if sign in ("(", "-") or trailing_minus else float(digits)
