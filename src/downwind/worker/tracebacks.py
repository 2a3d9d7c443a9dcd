"""Tracebacks that show the user's frames and not ours."""

from __future__ import annotations

import linecache
import os
import re
import signal
import traceback

from downwind.core.records import Error

DUMP_SIGNAL = signal.SIGUSR2
"""Makes an agent that is loading a file print its stack and die."""

OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep

_HEADING = "Traceback (most recent call last):\n"


def _is_shown(filename: str) -> bool:
    return not filename.startswith((OUR_FOLDER, "<frozen "))


def load_error(exception: BaseException) -> Error:
    """Unlike a task's, it leaves out our frames wherever they are, as they say nothing about a DAG file."""
    described = traceback.TracebackException.from_exception(exception)
    chain = [described]
    for link in chain:
        link.stack[:] = [frame for frame in link.stack if _is_shown(frame.filename)]
        chain += filter(None, (link.__cause__, link.__context__, *(link.exceptions or ())))
    return Error(type(exception).__name__, _sendable(str(described)), _sendable("".join(described.format())))


def _sendable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def dumped_traceback(output: str) -> str:
    """Rewrite the stack that `faulthandler` left in a dead process's output as an ordinary traceback."""
    dump = re.search(r"^(?:Current thread \S+|Stack) \(most recent call first\):\n((?:  .*\n)+)", output, re.MULTILINE)
    frames = re.findall(r'  File "(.*)", line (\d+) in (.*)', dump[1]) if dump else []
    # faulthandler writes all that is not ASCII as escapes.
    named = [(file.encode().decode("unicode_escape", "replace"), int(line), name, None) for file, line, name in frames]
    lines = traceback.format_list([frame for frame in reversed(named) if _is_shown(frame[0])])
    linecache.clearcache()
    return "".join([_HEADING, *lines]) if lines else ""


def full_text(error: Error) -> str:
    """The traceback, ending in the error itself."""
    return error.traceback.rstrip() if error.type in error.traceback else f"{error.traceback}{error}"
