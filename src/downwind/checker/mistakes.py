"""The classic mistakes, which hurt in Airflow too. Each is a warning: the DAG runs all the same."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from downwind.checker.findings import Finding
from downwind.checker.syntax import Function, Module
from downwind.compat.clues import last_name

_LOOK_UPS = re.compile(
    r"(airflow|downwind)\..*\b(Variable\.(get|setdefault)|Connection\.get\w*|\w+Hook\.get_connection)"
)
_NETWORK = re.compile(
    r"(requests|httpx)\.(get|post|put|patch|delete|head|request)|urllib\.request\.url(open|retrieve)"
    r"|socket\.create_connection|(psycopg2?|pymysql|MySQLdb|pyodbc|snowflake\.connector)\.connect"
)
_CLOCK = ("now", "utcnow", "today", "yesterday", "days_ago")
_TAKES_DATES = re.compile(r"DAG|dag|task|\w*(Operator|Sensor|Dag)")
_DEFAULT_ARGS = {"owner", "retries", "depends_on_past", "retry_delay", "email_on_failure"}
_CONF_IN_TEMPLATE = re.compile(r"\{\{[^}]*\bdag_run\s*(\.\s*conf\b|\[\s*.conf.\s*\])")
_SHELLS = re.compile(r"os\.(system|popen)|subprocess\.get(status)?output")


def findings(module: Module) -> Iterator[Finding]:
    for node in module.at_load:
        if isinstance(node, ast.Call) and _LOOK_UPS.fullmatch(module.dotted(node.func)):
            yield reads_at_top_level(f"`{ast.unparse(node.func)}` is called", node.lineno)
        elif isinstance(node, ast.Call) and _NETWORK.fullmatch(module.dotted(node.func)):
            yield reaches_outside(node.lineno)
    for value in _start_dates(module):
        if any(isinstance(part, ast.Call) and last_name(part) in _CLOCK for part in module.made_of(value)):
            yield Finding(
                "moving-start-date",
                "warning",
                value.lineno,
                "`start_date` comes from the clock, so it moves at every parse, and runs may be missed or never come.",
                "Write a fixed date, such as datetime(2024, 1, 1), with catchup=False.",
            )
    for command in _shell_commands(module):
        if _holds_conf(module, command):
            yield Finding(
                "conf-in-shell",
                "warning",
                command.lineno,
                "A run's conf is pasted into a shell command, so whoever may trigger the DAG can run any command.",
                """Put it in env={"NAME": "{{ dag_run.conf['name'] }}"}, and write "$NAME" in the command.""",
            )


def reads_at_top_level(what: str, line: int | None) -> Finding:
    return Finding(
        "top-level-variable",
        "warning",
        line,
        f"{what} while the file loads, so every parse and every task does that again.",
        "Read it inside the task, or in a template: {{ var.value.NAME }} or {{ conn.NAME.host }}.",
    )


def reaches_outside(line: int) -> Finding:
    return Finding(
        "top-level-network",
        "warning",
        line,
        "The network or a database is reached while the file loads, so every parse and every task waits for it.",
        "Move the call into a task. To make a task for each result, use expand().",
    )


def _start_dates(module: Module) -> Iterator[ast.expr]:
    """Those of DAGs and tasks, and not those that a task's own code passes about."""
    named = {
        id(node.value)
        for node in module.nodes
        if (isinstance(node, ast.keyword) and node.arg == "default_args")
        or (isinstance(node, ast.Assign) and last_name(node.targets[0]).lower().endswith("args"))
    }
    for node in module.nodes:
        if isinstance(node, ast.Call) and (_TAKES_DATES.fullmatch(last_name(node)) or id(node) in named):
            yield from (keyword.value for keyword in node.keywords if keyword.arg == "start_date")
        elif isinstance(node, ast.Dict):
            items = {
                key.value: value
                for key, value in zip(node.keys, node.values, strict=True)
                if isinstance(key, ast.Constant)
            }
            if "start_date" in items and (id(node) in named or not _DEFAULT_ARGS.isdisjoint(items)):
                yield items["start_date"]


def _shell_commands(module: Module) -> Iterator[ast.expr]:
    for node in module.nodes:
        if isinstance(node, ast.Call):
            keywords = {keyword.arg: keyword.value for keyword in node.keywords}
            if command := keywords.get("bash_command") or ("SSH" in last_name(node) and keywords.get("command")):
                yield command
            elif _SHELLS.fullmatch(module.dotted(node.func)) or getattr(keywords.get("shell"), "value", None) is True:
                yield from node.args[:1]
        elif isinstance(node, Function) and "bash" in map(last_name, node.decorator_list):
            yield from (part.value for part in ast.walk(node) if isinstance(part, ast.Return) and part.value)


def _holds_conf(module: Module, command: ast.expr) -> bool:
    parts = list(module.made_of(command))
    if any(isinstance(part, ast.Call) and last_name(part) == "quote" for part in parts):
        return False
    texts = (part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str))
    in_code = (part for part in parts if isinstance(part, ast.Attribute) and part.attr == "conf")
    return any(map(_CONF_IN_TEMPLATE.search, texts)) or any("run" in ast.unparse(part.value) for part in in_code)
