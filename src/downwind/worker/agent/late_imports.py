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
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from downwind.sdk import listeners, plugins
from downwind.worker.agent.origins import is_third_party, is_users_module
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
    # A module of the user's may also be imported on the task's behalf, as an XCom backend is.
    new = list(takewhile(lambda name: not is_users_module(name), list(sys.modules)[modules_before:]))
    if opening.imports is None:
        names = list(filter(_HOOKS.fullmatch, new))
    else:
        names = list(takewhile(lambda name: not is_users_module(name), opening.imports))
    modules = tuple(name for name in names if name in new and is_third_party(name))
    if not modules or any(map(_is_users_code, _preludes(task.dag))):
        return None
    return Imported(modules, tuple(other.task_id for other in task.dag.tasks if _opening(other) == opening))


def _preludes(dag: Any) -> Iterator[object]:
    """What may be called before any task of this DAG executes."""
    for offered in (dag.user_defined_macros, dag.user_defined_filters):
        yield from (offered or {}).values()
    for plugin in plugins.load():
        yield from plugin.macros
    for hook in ("on_starting", "on_task_instance_running"):
        yield from listeners.of(hook)


def _is_users_code(thing: object) -> bool:
    return is_users_module(thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", ""))


def _opening(task: Any) -> Opening | None:
    operator = task.operator_class if task.is_mapped else type(task)
    if task._pre_execute_hook or task.on_execute_callback or _is_users_code(operator):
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
    """Up to the first `try`, whose handler may run between two of them."""
    constants, bytecode = [], dis.Bytecode(code)
    end = min((entry.start for entry in bytecode.exception_entries), default=len(code.co_code))  # type: ignore[attr-defined]
    for step in takewhile(lambda step: step.offset < end, bytecode):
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
