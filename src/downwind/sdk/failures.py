"""Exceptions as records, with the user's frames first, and records as exceptions again."""

from __future__ import annotations

import builtins
import os
import traceback

from downwind.core.records import Error
from downwind.sdk import exceptions
from downwind.sdk.masking import masker

_OURS = (os.path.dirname(os.path.dirname(__file__)) + os.sep, "<frozen ")
_PLUMBING = (f"{os.sep}jinja2{os.sep}", f"{os.sep}asyncio{os.sep}", f"{os.sep}contextlib.py")
_LONGEST = 20_000


def wire_text(text: str) -> str:
    """Without what JSON or PostgreSQL would refuse: lone surrogates, as from odd file names, and NUL."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def shown_text(text: str) -> str:
    """User code's text, fit to leave its process."""
    return wire_text(masker.text(text))


def _is_users(frame: traceback.FrameSummary) -> bool:
    return not frame.filename.startswith(_OURS) and not any(part in frame.filename for part in _PLUMBING)


def format_traceback(error: BaseException) -> str:
    """Without our frames. A fault that has no others keeps its last two, since it may well be ours."""
    chain = [traceback.TracebackException.from_exception(error)]
    for link in chain:
        link.stack[:] = [frame for frame in link.stack if _is_users(frame)] or link.stack[-2:]
        chain += filter(None, (link.__cause__, link.__context__, *(link.exceptions or ())))
    return "".join(chain[0].format()).rstrip()


def error_of(error: BaseException) -> Error:
    """Masked before it is shortened, so that no half of a secret is left."""
    try:
        message = str(error)
    except Exception:
        message = "(its message could not be printed)"
    message, trace = shown_text(message), shown_text(format_traceback(error))
    return Error(type(error).__name__, message[:_LONGEST], trace[-_LONGEST:])


def exception_of(error: Error) -> BaseException:
    """For a callback whose task's process is gone. It has the same name and message, and the same class if known."""
    known = getattr(exceptions, error.type, None) or getattr(builtins, error.type, None)
    usable = isinstance(known, type) and issubclass(known, BaseException) and not issubclass(known, BaseExceptionGroup)
    base: type = known if known and usable else exceptions.AirflowException
    plain = {"__init__": BaseException.__init__, "__str__": BaseException.__str__, "__module__": base.__module__}
    rebuilt: BaseException = type(error.type, (base,), plain)(error.message)
    return rebuilt
