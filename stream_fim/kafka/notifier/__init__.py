"""The process behind `notify`."""
