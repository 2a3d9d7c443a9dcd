"""Every `airflow` name in a file, and not only the first that would stop it: tasks import some as they run."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from downwind.checker.findings import Finding, Rule
from downwind.checker.syntax import Module, imported_names
from downwind.compat import finder, refusals, tables
from downwind.compat.adapters import database
from downwind.compat.clues import last_name

_HARMLESS = ("NEW_SESSION", "Session", "create_session", "provide_session", "ID_LEN")
"""Much code takes a session that it never queries."""
_QUERIES = ("query", "execute", "scalar", "scalars", "add", "merge", "delete", "get")


def findings(module: Module) -> Iterator[Finding]:
    seen = set()
    for node in module.unguarded:
        for name in imported_names(node) or [module.dotted(node)]:
            refusal = _look_up(name)
            if isinstance(refusal, ModuleNotFoundError) and _cause(refusal) not in seen:
                seen.add(_cause(refusal))
                yield _refused(refusal, getattr(node, "lineno", None))
    yield from _database_access(module)


def missing_provider(finding: Finding) -> str | None:
    return finding.fix.rpartition(" ")[2] if finding.rule == "missing-provider" else None


def _cause(refusal: ModuleNotFoundError) -> str | None:
    is_provider = isinstance(refusal, refusals.MissingProvider)
    return refusals.provider_of(refusal.name or "") if is_provider else refusal.name


def _refused(refusal: ModuleNotFoundError, line: int | None) -> Finding:
    message, _, fix = str(refusal).partition(". ")
    rule: Rule = "missing-provider" if isinstance(refusal, refusals.MissingProvider) else "unsupported-name"
    return Finding(rule, "error", line, f"{message}.", fix)


@cache
def _look_up(name: str) -> str | ModuleNotFoundError | None:
    """The row that serves a name, or why none does. An installed provider is taken on trust, as it is not imported."""
    module, *parts = name.split(".")
    if module != "airflow":
        return None
    finder.install()
    for place, part in enumerate(parts, 1):
        inner, row = f"{module}.{part}", tables.rows(module).get(part)
        provider = refusals.provider_of(inner)
        if row and (place == len(parts) or inner not in tables.modules()):
            return _look_up(row.replace(":", ".").rstrip(".")) if row.startswith("airflow.") else row
        if part.startswith("__") or (provider and finder.is_installed(provider)):
            return None
        if inner == finder.EXAMPLES:  # The user's own files, which only loading can find.
            return None
        try:
            import_module(inner)
        except ModuleNotFoundError as refusal:
            return refusal
        module = inner
    return None


def _database_access(module: Module) -> Iterator[Finding]:
    rows = {_look_up(name) for node in module.nodes for name in (*imported_names(node), module.dotted(node))}
    has_sessions = any(isinstance(row, str) and row.startswith(f"{database.__name__}:") for row in rows)
    lines = set()
    for node in module.nodes if has_sessions else ():
        if isinstance(node, ast.Call) and node.lineno not in lines and (error := _refusal_of_call(module, node)):
            lines.add(node.lineno)
            message, _, fix = str(error).partition(". ")
            yield Finding("database-access", "error", node.lineno, f"{message}.", fix)


def _refusal_of_call(module: Module, call: ast.Call) -> database.NoDatabase | None:
    match call.func:
        case ast.Attribute(owner, method) if method in _QUERIES and last_name(owner).lower().endswith("session"):
            is_http = method in ("get", "delete") and not (call.args and module.dotted(call.args[0]))
            return None if is_http else database.NoDatabase(f"`{last_name(owner)}.{method}`")
    row = _look_up(module.dotted(call.func))
    if not (isinstance(row, str) and row.startswith(f"{database.__name__}:")) or row.endswith(_HARMLESS):
        return None
    try:
        finder.resolve(row)()  # These stand-ins do nothing but say what to use instead.
    except database.NoDatabase as error:
        return error
    return None
