"""Which of the packages that a task imported as it ran could as well have been imported before it began.

That is so only if none of the user's code can have come first, to set a variable or patch a module.
"""

from __future__ import annotations

import dis
import re
import sys
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from downwind.worker.agent.origins import file_of, is_third_party, is_users
from downwind.worker.protocol import Imported

_HOOKS = re.compile(
    r"airflow\.providers\.[\w.]+\.hooks\.\w+|downwind\.compat\.adapters\.lineage|psycopg|requests|sqlparse"
)
"""An operator finds its hook only once it has the Connection. The rest are what hooks import as they work."""
_INERT = re.compile(r"RESUME|NOP|SWAP|POP_TOP|EXTENDED_ARG|MAKE_CELL|COPY_FREE_VARS|IMPORT_FROM|STORE_(FAST|DEREF)")


class Opening(NamedTuple):
    """How a task begins. Tasks that begin alike can share what one of them imported."""

    operator: type
    imports: tuple[str, ...] | None
    """The first lines of its function, if it has one."""


def of(task: Any, modules_before: int) -> Imported | None:
    """Only the number of modules is noted beforehand, as a list of them would cost each task a copy of many pages."""
    if len(sys.modules) <= modules_before or (opening := _opening(task)) is None:
        return None
    new = list(sys.modules)[modules_before:]
    if opening.imports is None:
        names = list(filter(_HOOKS.fullmatch, new))
    else:
        names = list(takewhile(lambda name: not is_users(file_of(name) or "<"), opening.imports))
    modules = tuple(name for name in names if name in new and is_third_party(name))
    if not modules:
        return None
    return Imported(modules, tuple(other.task_id for other in task.dag.tasks if _opening(other) == opening))


def _opening(task: Any) -> Opening | None:
    operator = task.operator_class if task.is_mapped else type(task)
    if task._pre_execute_hook or task.on_execute_callback or is_users(file_of(operator.__module__) or ""):
        return None
    if "op_kwargs" not in task.template_fields:
        return Opening(operator, None)
    function = getattr(task, "partial_kwargs", vars(task)).get("python_callable")
    if type(function) is not FunctionType or not operator.__module__.startswith("downwind."):
        return None
    return Opening(operator, _first_imports(function.__code__))


@cache
def _first_imports(code: CodeType) -> tuple[str, ...]:
    return tuple(_imports_at_start(code))


def _imports_at_start(code: CodeType) -> Iterator[str]:
    constants = []
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
            constants.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, members = constants[-2:]
            if level:
                return
            yield step.argval
            yield from (f"{step.argval}.{member}" for member in members or ())
        elif not _INERT.fullmatch(step.opname):
            return
