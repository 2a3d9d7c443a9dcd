"""Logging for user code. It all goes to standard output, which the supervisor masks and keeps."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import MutableMapping
from typing import Any, cast

from downwind.sdk.config import settings
from downwind.sdk.importing import qualname
from downwind.sdk.masking import MASK, redact


class Logger(logging.Logger):
    """Also takes structlog's keywords, as providers pass them: `log.info("Submitted", job_id=7)`.

    As in Airflow 3, text under a sensitive name is masked in those keywords, and in a dict that is the whole message.
    """

    def _log(
        self,
        level: int,
        msg: object,
        args: Any,
        exc_info: Any = None,
        extra: Any = None,
        stack_info: bool = False,
        stacklevel: int = 1,
        **facts: Any,
    ) -> None:
        if isinstance(msg, dict):
            msg = _shown(msg)
        if facts:
            suffix = "".join(f" {name}={_shown(value, name)!r}" for name, value in facts.items())
            msg = f"{msg}{suffix.replace('%', '%%') if args else suffix}"
        super()._log(level, msg, args, exc_info, extra, stack_info, stacklevel + 1)

    def bind(self, **facts: Any) -> _Bound:
        return _Bound(self, facts)

    def is_enabled_for(self, level: int) -> bool:
        return self.isEnabledFor(level)


def _shown(value: object, name: str | None = None) -> object:
    try:
        return redact(value, name)
    except RecursionError:  # It holds itself, which must not fail the call that logs it.
        return MASK


class _Bound(logging.LoggerAdapter[Logger]):
    def process(self, msg: Any, kwargs: MutableMapping[str, Any]) -> tuple[Any, MutableMapping[str, Any]]:
        return msg, {**(self.extra or {}), **kwargs}

    def bind(self, **facts: Any) -> _Bound:
        return _Bound(self.logger, {**(self.extra or {}), **facts})


def get_logger(name: str) -> Logger:
    logger = logging.getLogger(name)
    if type(logger) is logging.Logger:  # `setLoggerClass` would change every library's loggers.
        logger.__class__ = Logger
    return cast(Logger, logger)


task_log = get_logger("airflow.task")


class LoggingMixin:
    _log: logging.Logger | None = None
    _log_config_logger_name: str | None = None
    _logger_name: str | None = None

    def __init__(self, context: Any = None) -> None:
        super().__init__()

    @classmethod
    def logger(cls) -> Logger:
        return _logger_of(cls, cls)

    @property
    def log(self) -> Logger:
        return cast(Logger, self._log) or _logger_of(self, type(self))


def _logger_of(owner: LoggingMixin | type[LoggingMixin], kind: type) -> Logger:
    name = qualname(kind) if owner._logger_name is None else owner._logger_name
    return get_logger(".".join(filter(None, (owner._log_config_logger_name, name))))


class _Formatter(logging.Formatter):
    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(record.created))}.{int(record.msecs):03}Z"


class _Stdout(logging.Handler):
    """Writes to whatever `sys.stdout` is by then, so that log lines and prints keep their order."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stdout.write(self.format(record) + "\n")
            sys.stdout.flush()
        except Exception:
            self.handleError(record)


_handler = _Stdout()
_handler.setFormatter(_Formatter("[%(asctime)s] {%(filename)s:%(lineno)d} %(levelname)s - %(message)s"))


def configure() -> None:
    """Calling it again changes nothing."""
    root = logging.getLogger()
    root.addHandler(_handler)
    root.setLevel(settings().logging_level)
    logging.captureWarnings(True)
