"""What real Debezium sent for some changes to a PostgreSQL table, and the baskets that they leave.

`python -m tests.kafka.debezium` records it again. That needs Java, Maven and PostgreSQL's server.
"""

import gzip
from pathlib import Path

FORMS = ("enveloped", "flattened")
LEFT = [["tea", "jam"], ["tea", "jam", "oil"], ["tea"], ["oil", "egg"], ["fig"]]


def path_of(form):
    return Path(__file__).with_name(f"{form}.jsonl.gz")


def recorded(form):
    """The messages' values. A tombstone's is None."""
    lines = gzip.decompress(path_of(form).read_bytes()).splitlines()
    return [None if line == b"null" else line for line in lines]
