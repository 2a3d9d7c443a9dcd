"""What one file's syntax shows that only one generation of Airflow has.

A false clue moves `ds` by a day, so anything in doubt is no clue: code that may not run, a name that the author may
supply, and every path that Airflow 3 merely deprecates.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from downwind.core.spec import Generation
from downwind.sdk.generation import DECISIVE, STRONG, WEAK

# A module, a package, or `module.name`, each without the leading `airflow.`.
_IMPORTS: dict[Generation, re.Pattern[str]] = {
    2: re.compile(
        r"""(contrib | datasets | timetables\.datasets | operators\.(dummy|sensors|subdag|\w+_operator)
        | hooks\.(dbapi|\w+_hooks?) | sensors\.(base_sensor_operator|(date_time|external_task|time_delta)_sensor)
        | decorators\.(bash|branch_python|python|python_virtualenv|sensor|short_circuit)
        | utils\.(apply_defaults|dates\.days_ago|decorators\.apply_defaults|helpers\.(chain|cross_downstream)|weekday)
        | models\.(DagPickle|SlaMiss|TaskFail))(\.|$)""",
        re.VERBOSE,
    ),
    3: re.compile(
        r"""(sdk | Asset | task\.(trigger|weight)_rule | triggers\.base\.BaseEventTrigger
        | timetables\.(assets|trigger\.MultipleCronTriggerTimetable))(\.|$)""",
        re.VERBOSE,
    ),
}
_DAG_KEYWORDS: dict[str, Generation] = {"schedule_interval": 2, "timetable": 2, "concurrency": 2}
_CONTEXT_KEYS: dict[str, Generation] = {
    **{f"{day}_ds{form}": 2 for day in ("next", "prev", "tomorrow", "yesterday") for form in ("", "_nodash")},
    "execution_date": 2,
    "next_execution_date": 2,
    "prev_execution_date": 2,
    "prev_execution_date_success": 2,
    "triggering_dataset_events": 2,
    "triggering_asset_events": 3,
}
_CONTEXT_NAMES = ("context", "ctx", "kwargs")
_JINJA_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_JINJA_VARIABLE = re.compile(r"""'[^']*'|"[^"]*"|(?<![.\w])(\w+)\b(?!\s*=[^=])""")
_JINJA_MAY_DEFINE = re.compile(r"\{%-?\s*(set|for|macro|with|raw)\b|\{#|\bdefined\b|\|\s*(default|d)\b")


class Clue(NamedTuple):
    weight: int
    generation: Generation
    what: str
    line: int


class Reading(NamedTuple):
    clues: list[Clue]
    imports: list[str]
    """Dotted names, with leading dots where relative. The last part may be a module or a name in one."""


def read(source: bytes) -> Reading:
    """Raises what `ast.parse` does."""
    tree = ast.parse(source)
    imports = [(name, node.lineno) for node in _sure(tree.body, into_functions=False) for name in _imported(node)]
    clues = [clue for name, line in imports for clue in _import_clues(name, line)]
    # Walking every expression costs more than parsing, and few files hold any of these words.
    if any(word.encode() in source for word in (*_DAG_KEYWORDS, *_CONTEXT_KEYS)):
        clues += _Expressions(tree).clues()
    return Reading(clues, [name for name, _ in imports])


def _sure(body: list[ast.stmt], *, into_functions: bool) -> Iterator[ast.stmt]:
    """The statements that no `if`, `try` or `suppress` guards."""
    for node in body:
        match node:
            case ast.With(items) if any(last_name(item.context_expr) == "suppress" for item in items):
                continue
            case ast.If() | ast.Try() | ast.TryStar() | ast.Match():
                continue
        yield node
        if into_functions or not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _sure(getattr(node, "body", []), into_functions=into_functions)


def _imported(node: ast.stmt) -> list[str]:
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module, names, level):
            return ["." * level + ".".join(filter(None, (module, alias.name))) for alias in names]
    return []


def _import_clues(name: str, line: int) -> Iterator[Clue]:
    package, _, rest = name.partition(".")
    for generation, pattern in _IMPORTS.items():
        if package == "airflow" and pattern.match(rest):
            yield Clue(STRONG, generation, f"imports {name}", line)


def last_name(node: ast.AST) -> str:
    """Of what is named or called."""
    match node.func if isinstance(node, ast.Call) else node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


class _Expressions:
    def __init__(self, tree: ast.Module) -> None:
        self._supplied = {name for node in ast.walk(tree) for name in _supplied_by(node)}
        statements = list(_sure(tree.body, into_functions=True))
        self._functions = {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}
        self._nodes = [node for statement in statements for node in _evaluated(statement)]

    def clues(self) -> Iterator[Clue]:
        for node in self._nodes:
            if isinstance(node, ast.Call) and last_name(node) in ("DAG", "dag"):
                for name in (keyword.arg for keyword in node.keywords if keyword.arg in _DAG_KEYWORDS):
                    yield Clue(DECISIVE, _DAG_KEYWORDS[name], f"passes {name}= to a DAG", node.lineno)
            for key in self._keys_needed_by(node):
                if key in _CONTEXT_KEYS and key not in self._supplied:
                    yield Clue(WEAK, _CONTEXT_KEYS[key], f"uses {key}", node.lineno)

    def _keys_needed_by(self, node: ast.expr) -> list[str]:
        match node:
            case ast.Subscript(owner, ast.Constant(str(key))):
                return [key] if last_name(owner) in (*_CONTEXT_NAMES, "get_current_context") else []
            case ast.Constant(str(text)) if not self._supplied & {"user_defined_macros", "jinja2"}:
                tags = [] if _JINJA_MAY_DEFINE.search(text) else _JINJA_TAG.findall(text)
                return [name for tag in tags for name in _JINJA_VARIABLE.findall(tag)]
            case ast.Call() if function := self._fed_by_context_alone(node):
                parameters = function.args.args
                return [parameter.arg for parameter in parameters[: len(parameters) - len(function.args.defaults)]]
        return []

    def _fed_by_context_alone(self, call: ast.Call) -> ast.FunctionDef | None:
        """The function that this call makes a task of, if it passes that function no arguments."""
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        if "python_callable" in keywords and not keywords.keys() & {"op_args", "op_kwargs", None}:
            return self._functions.get(last_name(keywords["python_callable"]))
        function = self._functions.get(last_name(call))
        if function and not call.args and not keywords and "task" in map(last_name, function.decorator_list):
            return function
        return None


def _supplied_by(node: ast.AST) -> list[str]:
    """Names that the author gives a value to, or brings in."""
    match node:
        case ast.Dict(keys):
            return [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
        case ast.keyword(str(name)) | ast.Subscript(slice=ast.Constant(str(name)), ctx=ast.Store()):
            return [name]
        case ast.Import() | ast.ImportFrom():
            return [name.partition(".")[0] for name in _imported(node)]
    return []


def _evaluated(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions of one statement that always run, less documentation."""
    match node:
        case ast.IfExp() | ast.BoolOp() | ast.Expr(ast.Constant()):
            return
        case ast.keyword(str(name)) | ast.Assign([ast.Name(name) | ast.Attribute(attr=name)]) if _is_doc(name):
            return
        case ast.expr():
            yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            yield from _evaluated(child)


def _is_doc(name: str) -> bool:
    return not {"doc", "docs", "description"}.isdisjoint(name.lower().split("_"))
