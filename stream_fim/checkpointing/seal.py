"""The proof that stored state is whole: a count and a checksum for each kind of entry.

A checksum is the sum of its entries' hashes, so a checkpoint hashes only the entries that it
writes. The seal is stored in the same atomic write. It detects accidents, and is no signature.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import msgspec
from xxhash import xxh3_64_intdigest

from stream_fim.errors import DamagedState

SEAL_KEY = b"m/seal"

_Totals = dict[bytes, tuple[int, int]]
"""By kind: the number of entries, and their checksum."""

_KINDS_TOLD = 4
_MEANINGS = {
    b"part": "baskets",
    b"items": "item names",
    b"visits": "customers' visits",
    b"state": "stream time",
    b"k": "the read position",
    b"replay": "read positions",
}


class Seal:
    def __init__(self) -> None:
        self._hashes: dict[bytes, dict[bytes, int]] = {}
        """By prefix, and then by key."""
        self._totals: _Totals = {}

    def note(self, changes: Mapping[bytes, bytes | None]) -> None:
        """Follow entries as they are written, or as they are read back. None deletes its key."""
        totals = self._totals
        for key, value in changes.items():
            prefix, kind = _split(key)
            hashes = self._hashes.setdefault(prefix, {})
            count, checksum = totals.pop(kind, (0, 0))
            if key in hashes:
                count, checksum = count - 1, checksum - hashes.pop(key)
            if value is not None:
                hashes[key] = _hash(key, value)
                count, checksum = count + 1, checksum + hashes[key]
            if count:
                totals[kind] = count, checksum % 2**64
            if not hashes:
                del self._hashes[prefix]

    def proven(self, key: bytes, value: bytes | None) -> bytes:
        """A value that was read again. Raises `DamagedState` unless it is the one noted."""
        prefix, kind = _split(key)
        if value is None or _hash(key, value) != self._hashes.get(prefix, {}).get(key):
            raise DamagedState(f"an entry of {_meaning(kind)} is missing, stale, cut or changed")
        return value

    def keys_under(self, prefix: bytes) -> Collection[bytes]:
        """The stored keys of a scope or, for ``m/``, the miner's own."""
        return self._hashes.get(prefix, ())

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self._totals)

    def check(self, packed: bytes) -> None:
        """Raise `DamagedState` unless the entries noted are those that the stored seal covers."""
        try:
            sealed = msgspec.msgpack.decode(packed, type=_Totals)
        except msgspec.DecodeError:
            raise DamagedState("its checksums cannot be read") from None
        if differences := list(_differences(sealed, self._totals)):
            more = ["and more"] * (len(differences) > _KINDS_TOLD)
            raise DamagedState(", ".join(differences[:_KINDS_TOLD] + more))


def _hash(key: bytes, value: bytes) -> int:
    return xxh3_64_intdigest(value, seed=xxh3_64_intdigest(key))


def _meaning(kind: bytes) -> str:
    return _MEANINGS.get(kind) or repr(kind[:40].decode(errors="replace"))


def _split(key: bytes) -> tuple[bytes, bytes]:
    """A key's prefix, which names its scope, and its kind.

    >>> _split(b"m/store=a/b\\0part/7"), _split(b"m/state"), _split(b"replay/sales.csv")
    ((b'm/store=a/b\\x00', b'part'), (b'm/', b'state'), (b'', b'replay'))
    """
    end = max(key.rfind(b"\0") + 1, 2) if key.startswith(b"m/") else 0
    return key[:end], key[end:].partition(b"/")[0]


def _differences(sealed: _Totals, found: _Totals) -> Iterator[str]:
    written, present = (Counter({k: n for k, (n, _) in t.items()}) for t in (sealed, found))
    for kind in sorted(sealed.keys() | found.keys(), key=lambda k: (k not in _MEANINGS, k)):
        name = _meaning(kind)
        if (surplus := present[kind] - written[kind]) < 0:
            yield f"it lacks {-surplus:,} of {written[kind]:,} entries of {name}"
        elif surplus:
            yield f"it has {present[kind]:,} entries of {name} where {written[kind]:,} belong"
        elif sealed.get(kind) != found.get(kind):
            yield f"an entry of {name} is stale, cut or changed"
