"""Failures whose message is written for the user, who never sees a traceback for them."""

from stream_fim.escaping.terminal import printable_lines


class StreamFimError(Exception):
    """Something outside the program failed, such as the broker or the disk. Exit status 1."""

    def __str__(self) -> str:
        """A message may quote users' text, and a program that does not catch it prints it."""
        return printable_lines(super().__str__())


class UsageError(StreamFimError, ValueError):
    """A setting or an input cannot be used as given. Exit status 2."""


class DamagedState(StreamFimError):
    """Stored entries are not those that were written. Whoever read them adds where they were."""
