"""Moves the code that every task runs onto a few pages.

Python writes to a code object each time it runs it, and a fork must then copy the whole page. As imported, the few
hundred that a task needs lie scattered among thousands that it does not. Copies that are made in one go lie together.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from types import CodeType, FunctionType

_AGENT = os.path.dirname(__file__)

_originals: list[CodeType] = []
"""Freed, they would leave holes on those same pages for a task's new objects to fill."""


def gather(work: Callable[[], object]) -> None:
    """Each function that `work` calls gets an equal copy of its code. So do the agent's own, which run around it."""
    called: set[int] = set()
    profile = sys.getprofile()
    sys.setprofile(lambda frame, *_: called.add(id(frame.f_code)))
    try:
        work()
    finally:
        sys.setprofile(profile)
    for function in [each for each in gc.get_objects() if type(each) is FunctionType]:
        if id(function.__code__) in called or function.__code__.co_filename.startswith(_AGENT):
            _originals.append(function.__code__)
            function.__code__ = _copy(function.__code__)


def _copy(code: CodeType) -> CodeType:
    return code.replace(co_consts=tuple(_copy(each) if type(each) is CodeType else each for each in code.co_consts))
