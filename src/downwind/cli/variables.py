"""`downwind variables`."""

from __future__ import annotations

import argparse
import json
import re
import sys
from datetime import date
from typing import TYPE_CHECKING, Any

from downwind.cli import flags, output, transfers
from downwind.core.errors import Invalid, NotFound

if TYPE_CHECKING:
    from downwind.cli.main import Commands
    from downwind.core.records import VariableRecord

_SHELL_SYNTAX = re.compile(r"""^["'\s]|\s$|\s#""")


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "variables", "manage Variables")

    parser = flags.command(verbs, "list", _list, "list the Variables in the database", formats=True)
    transfers.add_disclosure_options(parser)

    parser = flags.command(verbs, "get", _get, "print the value that a task would get", "key")
    parser.add_argument("-d", "--default", metavar="VALUE", help="what to print if there is no such Variable")
    flags.switch(parser, "-j --json", "read the value as JSON")

    parser = flags.command(verbs, "set", _set, "create or change a Variable", "key")
    parser.add_argument("value")
    parser.add_argument("--description")
    flags.switch(parser, "-j --json", "store the text as a JSON string, in quotes")

    flags.command(verbs, "delete", _delete, "delete a Variable", "key")

    parser = flags.command(verbs, "import", _import, "add all the Variables in a file, or none")
    parser.add_argument("file", help="JSON, or YAML or .env by its ending")
    parser.add_argument("-a", "--action-on-existing-key", choices=("overwrite", "fail", "skip"), default="overwrite")

    parser = flags.command(verbs, "export", _export, "write all Variables to a file that only you can read")
    parser.add_argument("file", help="JSON, or YAML or .env by its ending; - is standard output")


def _list(arguments: argparse.Namespace) -> None:
    from downwind.actions.masking import MASK
    from downwind.cli import home
    from downwind.store import variables

    if arguments.show_values:
        rows = [{"key": one.key, "val": MASK if arguments.hide_sensitive else one.value} for one in _every()]
    else:
        with home.reading() as tx:
            rows = [{"key": key} for key in variables.keys(tx)]
    output.show(rows, arguments.output)


def _get(arguments: argparse.Namespace) -> None:
    from downwind.cli import lookups

    value: object = lookups.variable(arguments.key)
    if value is None:
        value = arguments.default
    elif arguments.json:
        try:
            value = json.loads(str(value))
        except ValueError as error:
            raise Invalid(f"The Variable {arguments.key!r} is not JSON: {error}.") from None
        value = str(value)
    if value is None:
        raise NotFound(f"There is no Variable {arguments.key!r}.")
    # A script needs the value exactly as it is.
    (output.say if sys.stdout.isatty() else print)(value)


def _set(arguments: argparse.Namespace) -> None:
    from downwind.actions import variables
    from downwind.cli import home

    value = json.dumps(arguments.value) if arguments.json else arguments.value
    variable = _record(arguments.key, value, arguments.description)
    with home.changing("variables_set", key=variable.key) as tx:
        variables.create(tx, variable, overwrite=True)
    output.say(f"Variable {variable.key} created")


def _delete(arguments: argparse.Namespace) -> None:
    from downwind.cli import home
    from downwind.store import variables

    with home.changing("variables_delete", key=arguments.key) as tx:
        existed = variables.remove(tx, arguments.key)
    # Airflow's command succeeds either way, and clean-up scripts rely on that.
    output.say(f"Variable {arguments.key} deleted" if existed else f"There was no Variable {arguments.key} to delete.")


def _import(arguments: argparse.Namespace) -> None:
    from downwind.actions import variables
    from downwind.cli import home
    from downwind.store.variables import keys

    found, action = transfers.read(arguments.file, _from_entry), arguments.action_on_existing_key
    with home.changing("variables_import", file=arguments.file) as tx:
        skipped = found.keys() & keys(tx) if action == "skip" else set()
        for key in (key for key in found if key not in skipped):
            with transfers.blaming(arguments.file, key):
                variables.create(tx, found[key], overwrite=action == "overwrite")
    output.say(f"{len(found) - len(skipped)} of {len(found)} variables successfully updated.")
    if transfers.format_of(arguments.file) == "env":
        for key in (key for key, variable in found.items() if _SHELL_SYNTAX.search(variable.value)):
            output.note(
                f"The value of {key} keeps its quotes, `#` or outer spaces: as in Airflow, all after `=` counts."
            )
    if skipped:
        output.say(f"These exist already, and were skipped: {', '.join(sorted(skipped))}")


def _export(arguments: argparse.Namespace) -> None:
    form = transfers.format_of(arguments.file) or "json"
    entries = {one.key: one.value if form == "env" else _to_entry(one) for one in _every()}
    transfers.write(arguments.file, entries, form, "Variable")


def _every() -> list[VariableRecord]:
    from downwind.cli import home
    from downwind.store import variables

    with home.reading() as tx:
        return [found for key in variables.keys(tx) if (found := variables.get(tx, key))]


def _record(key: str, value: str, description: Any) -> VariableRecord:
    from downwind.core.records import VariableRecord

    transfers.check_text("A Variable's key or description", key, description)
    transfers.check_text("A Variable's value", value.replace("\0", ""))  # It is stored encrypted, so NUL is no trouble.
    return VariableRecord(key, value, description)


def _is_described(entry: object) -> bool:
    """Airflow 3's way to give a description. Any other object is the value itself, as it always is in Airflow 2."""
    return isinstance(entry, dict) and "value" in entry and entry.keys() <= {"value", "description"}


def _from_entry(key: str, entry: Any) -> VariableRecord:
    value, description = (entry["value"], entry.get("description")) if _is_described(entry) else (entry, None)
    try:
        text = str(value) if isinstance(value, str | date) else json.dumps(value, indent=2, default=_date_as_text)
    except (TypeError, ValueError):
        raise Invalid("Its value cannot be written as JSON. Put it in quotes.") from None
    return _record(key, text, description)


def _date_as_text(value: object) -> str:
    if not isinstance(value, date):
        raise TypeError
    return value.isoformat()


def _to_entry(variable: VariableRecord) -> Any:
    """A value that is JSON goes as what it stands for, unless that would change a number, such as 1.10."""
    try:
        value = json.loads(variable.value, parse_float=_exact, parse_constant=int)
    except (ValueError, RecursionError):
        value = variable.value
    if isinstance(value, str) or not (isinstance(value, dict | list) or json.dumps(value) == variable.value):
        value = variable.value
    return {"value": value, "description": variable.description} if variable.description or _has_value(value) else value


def _has_value(value: object) -> bool:
    return isinstance(value, dict) and "value" in value


def _exact(number: str) -> float:
    if repr(float(number)) != number:
        raise ValueError
    return float(number)
