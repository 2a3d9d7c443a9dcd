"""The source of a decorated function, for running it in another interpreter."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from typing import Any

_OURS = ("@setup", "@teardown", "@result", "@task.skip_if", "@task.run_if")


def source_of(function: Callable[..., Any], task_decorator_name: str) -> str:
    return remove_task_decorator(inspect.getsource(function), task_decorator_name)


def remove_task_decorator(python_source: str, task_decorator_name: str) -> str:
    """The other interpreter has no Airflow to import these from. The user's own decorators stay."""
    indented = python_source[:1].isspace()  # Dedenting would change the text of long strings.
    module = ast.parse(f"if True:\n{python_source}" if indented else python_source)
    if indented and isinstance(block := module.body[0], ast.If):
        module.body = block.body
    unwanted = (*_OURS, task_decorator_name)
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.decorator_list = [item for item in node.decorator_list if not _is_one_of(item, unwanted)]
    return ast.unparse(module) + "\n"


def _is_one_of(decorator: ast.expr, names: tuple[str, ...]) -> bool:
    """`@task.docker` matches `@sdk.task.docker(...)` too."""
    spelt = "." + ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator)
    return spelt.endswith(tuple("." + name.removeprefix("@") for name in names))
