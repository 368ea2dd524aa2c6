"""Logs go to standard error."""

import logging


def configure_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
