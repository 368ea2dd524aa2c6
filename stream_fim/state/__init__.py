"""The stored window: its format, older formats, and RocksDB."""
