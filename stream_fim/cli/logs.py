"""Logs go to standard error: plain for people, and one JSON object a line for collectors."""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any, Literal

from stream_fim.escaping.terminal import printable, printable_lines

LogFormat = Literal["text", "json"]
LogLevel = Literal["debug", "info", "warning", "error"]

# They log every retry, and at their lowest levels whole requests, with baskets and credentials.
_LIBRARIES = ("aiokafka", "asyncio", "faust", "kafka", "mode")


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for name in _LIBRARIES:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)


def configure_service_logging(log_format: LogFormat | None, level: LogLevel) -> None:
    """For a process that runs for long. A record's `details` become fields of its line."""
    is_json = log_format == "json" if log_format else not sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if is_json else _TextFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("stream_fim").setLevel(level.upper())
    if level == "debug":
        for name in _LIBRARIES:
            logging.getLogger(name).setLevel(logging.WARNING)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "details", {}),
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return json.dumps(fields, default=str)


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))


class _TextFormatter(_PlainFormatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        details = (f"{name}={value!r}" for name, value in getattr(record, "details", {}).items())
        message = printable(record.message)
        return " ".join([self.formatTime(record, "%X"), f"{record.levelname:7}", message, *details])
