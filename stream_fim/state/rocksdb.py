"""A folder of keys and values in RocksDB, changed only in atomic writes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from rocksdict import AccessType, DBCompressionType, Options, Rdict, WriteBatch, WriteOptions

from stream_fim.errors import StreamFimError, UsageError

_WRITE_BUFFER_BYTES = 4 << 20


class Store:
    """A stream's entries, and beside them those of its owner, such as read positions."""

    def __init__(self, folder: Path, *, read_only: bool = False, is_copy: bool = False) -> None:
        """A copy's writes are not synced: a power cut leaves it whole, and only behind."""
        self.folder = folder
        if read_only and not (folder / "CURRENT").exists():
            raise UsageError(f"{folder} holds no stored window")
        if _holds_other_files(folder):
            raise UsageError(f"{folder} holds other files; give the state a folder of its own")
        access = AccessType.read_only() if read_only else AccessType.read_write()
        try:
            # Baskets are customer data, so the folder is its owner's alone.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = Rdict(str(folder), _options(), access_type=access)
        except Exception as error:  # rocksdict raises nothing more specific
            if "LOCK" in str(error):
                raise UsageError(f"another process is using the state in {folder}") from None
            raise self._unreadable(error) from None
        self._writing = WriteOptions()
        self._writing.sync = not is_copy

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes | None = self._db.get(key)
        except Exception as error:
            raise self._unreadable(error) from None
        return value

    def has(self, prefix: bytes) -> bool:
        return any(self.entries(prefix))

    def first_key(self, start: bytes) -> bytes | None:
        """The first from that one on."""
        return next((key for key, _ in self.entries(b"", start)), None)

    def entries(self, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """The entries whose keys start with `prefix`, in key order."""
        cursor = self._db.iter()
        cursor.seek(max(prefix, start))
        while cursor.valid() and (key := cursor.key()).startswith(prefix):
            yield key, cursor.value()
            cursor.next()
        try:
            cursor.status()  # A damaged file ends the entries as if there were no more.
        except Exception as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> StreamFimError:
        remedy = (
            ". Delete a worker's folder, which it fills again from Kafka, or put back a replay's"
        )
        is_damaged = "Corruption" in str(error)
        return StreamFimError(
            f"cannot open the state in {self.folder}: {error}{remedy * is_damaged}"
        )

    def write(self, changes: Mapping[bytes, bytes | None]) -> None:
        """Make all the changes or none. A value of None deletes its key."""
        batch = WriteBatch(raw_mode=True)
        for key, value in changes.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        try:
            self._db.write(batch, self._writing)
        except Exception as error:
            raise StreamFimError(
                f"cannot write the state in {self.folder}, which stays as it was: {error}"
            ) from None

    def size_bytes(self) -> int:
        parts = ("rocksdb.total-sst-files-size", "rocksdb.cur-size-all-mem-tables")
        return sum(self._db.property_int_value(name) or 0 for name in parts)

    def close(self) -> None:
        with suppress(Exception):  # Its flush fails on a full disk, but every write is in its log.
            self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _holds_other_files(folder: Path) -> bool:
    names = {path.name for path in folder.glob("*")} - {"lost+found"}
    is_rocksdb = "rocksdict-config.json" in names or {"LOG", "LOCK"} <= names
    return bool(names) and not is_rocksdb


def _options() -> Options:
    # Without raw mode rocksdict would pickle.
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_compression_type(DBCompressionType.lz4())
    # Small buffers and early compaction make the disk follow the window as blocks expire.
    options.set_write_buffer_size(_WRITE_BUFFER_BYTES)
    options.set_level_zero_file_num_compaction_trigger(2)
    options.set_max_bytes_for_level_base(4 * _WRITE_BUFFER_BYTES)  # Each compaction rewrites it.
    options.set_keep_log_file_num(2)
    options.set_max_log_file_size(1 << 17)
    options.set_max_manifest_file_size(1 << 17)  # By default it grows to a gigabyte.
    return options
