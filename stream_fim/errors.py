"""Failures whose message is written for the user, who never sees a traceback for them."""


class StreamFimError(Exception):
    """Something outside the program failed, such as the broker or the disk. Exit status 1."""


class UsageError(StreamFimError, ValueError):
    """A setting or an input cannot be used as given. Exit status 2."""
