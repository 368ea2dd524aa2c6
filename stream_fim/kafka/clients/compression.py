"""Batches of events, compressed with gzip: the one codec that clients read with no extra package.

aiokafka has gzip only at its slowest level, which takes twenty times as long as this does.
"""

from aiokafka.producer.message_accumulator import BatchBuilder
from crc32c import crc32c
from isal import igzip

# Places in a batch's header. The length and the checksum each cover all that follows them.
_LENGTH, _CHECKSUM = slice(8, 12), slice(17, 21)
_CODEC, _RECORDS = 22, 61
_NONE, _GZIP = 0, 1


class GzipBatch(BatchBuilder):  # type: ignore[misc]
    """A transaction's batch of up to `size` bytes before compression."""

    _buffer: bytearray | None

    def __init__(self, size: int) -> None:
        super().__init__(size, _NONE, is_transactional=True)

    def _build(self) -> bytearray:
        """aiokafka calls this for each attempt to send, when the header is complete."""
        if self._buffer is None:
            plain = memoryview(super()._build())
            batch = bytearray(plain[:_RECORDS]) + igzip.compress(plain[_RECORDS:], 1, mtime=0)
            batch[_CODEC] |= _GZIP
            batch[_LENGTH] = (len(batch) - _LENGTH.stop).to_bytes(4)
            batch[_CHECKSUM] = crc32c(memoryview(batch)[_CHECKSUM.stop :]).to_bytes(4)
            self._buffer = batch
        return self._buffer
