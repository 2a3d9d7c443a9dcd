"""One file's syntax tree, with what its names stand for and when each part of it runs."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property

from downwind.compat.clues import last_name

Function = ast.FunctionDef | ast.AsyncFunctionDef

_PORTABILITY_TEST = re.compile(r"TYPE_CHECKING|version|AIRFLOW_V|hasattr|find_spec", re.IGNORECASE)
_BUILDERS = ("dag", "task_group")
"""A function with one of these decorators runs while the file loads. One with `task` or the like runs as a task."""
_TASK_MAKERS = {"task", "setup", "teardown", "asset"}


class Module:
    def __init__(self, source: bytes) -> None:
        """Raises what `ast.parse` does."""
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(source)
        self.nodes = list(ast.walk(self.tree))
        self._imported = {alias: name for node in self.nodes for alias, name in _bindings(node)}
        self._assigned: dict[str, list[ast.expr]] = {}
        for node in self.nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self._assigned.setdefault(name, []).append(value)

    def dotted(self, node: ast.AST) -> str:
        """`airflow.models.Variable.get` for `Variable.get`. Empty for what does not begin with an imported name."""
        match node:
            case ast.Name(name):
                return self._imported.get(name, "")
            case ast.Attribute(owner, attribute) if above := self.dotted(owner):
                return f"{above}.{attribute}"
        return ""

    def made_of(self, value: ast.AST) -> Iterator[ast.AST]:
        """The parts of an expression, and of those that its names are given, where a name is given only one."""
        pending, followed = [value], set()
        for part in (part for each in pending for part in ast.walk(each)):
            yield part
            if isinstance(part, ast.Name) and part.id not in followed and len(self._assigned.get(part.id, ())) == 1:
                followed.add(part.id)
                pending += self._assigned[part.id]

    @cached_property
    def at_load(self) -> list[ast.AST]:
        """What runs while the file is executed: its top level, and its own functions that are called from there."""
        functions = {node.name: node for node in self.nodes if isinstance(node, Function) and not _is_task(node)}
        found: list[ast.AST] = [self.tree]
        for node in found:
            found += _run_with(node)
            is_builder = isinstance(node, Function) and any(
                last_name(each) in _BUILDERS for each in node.decorator_list
            )
            name = getattr(node, "name", "") if is_builder else getattr(getattr(node, "func", None), "id", "")
            if function := functions.pop(name, None):
                found += function.body
        return found

    @cached_property
    def unguarded(self) -> list[ast.AST]:
        """All but the code that allows for a name's being missing."""
        found: list[ast.AST] = [self.tree]
        for node in found:
            match node:
                case ast.Try(handlers=handlers) if any(map(_takes_missing_names, handlers)):
                    found += [*node.orelse, *node.finalbody] if _imports(node.body) else ast.iter_child_nodes(node)
                case ast.If(test) | ast.IfExp(test) if _PORTABILITY_TEST.search(ast.unparse(test)):
                    pass
                case ast.With(items) if _imports(node.body) and last_name(items[0].context_expr) == "suppress":
                    pass
                case _:
                    found += ast.iter_child_nodes(node)
        return found


def imported_names(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(str(module), names, 0):
            return [module if alias.name == "*" else f"{module}.{alias.name}" for alias in names]
    return []


def _bindings(node: ast.AST) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias, name in zip(node.names, imported_names(node), strict=False):
            package = name.partition(".")[0]
            whole = isinstance(node, ast.Import) and not alias.asname
            yield (package, package) if whole else (alias.asname or alias.name, name)


def _is_task(function: Function) -> bool:
    names = (last_name(part) for decorator in function.decorator_list for part in ast.walk(decorator))
    return not _TASK_MAKERS.isdisjoint(names)


def _run_with(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [*node.decorator_list, node.args]
        case ast.Lambda():
            return [node.args]
        case ast.If(ast.Compare(ast.Name("__name__"))):
            return [*node.orelse]
    return list(ast.iter_child_nodes(node))


def _imports(body: list[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Import | ast.ImportFrom) for node in body)


def _takes_missing_names(handler: ast.ExceptHandler) -> bool:
    caught = {last_name(part) for part in ast.walk(handler.type)} if handler.type else {"Exception"}
    return not caught.isdisjoint(("ImportError", "ModuleNotFoundError", "AttributeError", "Exception"))
