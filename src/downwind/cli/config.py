"""`downwind config`: the settings in force, and their reference page."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from downwind.cli import flags, output
from downwind.core.errors import NotFound
from downwind.core.reasons import suggestion
from downwind.settings import Settings
from downwind.settings.kinds import Setting
from downwind.settings.sources import variable_name

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_HIDDEN = "< hidden >"
_INTRODUCTION = """\
# Settings

<!-- Generated from src/downwind/settings/table.py by `downwind config reference > docs/settings.md`. -->

The home is `DOWNWIND_HOME`, else `AIRFLOW_HOME`, else the current folder. A setting is taken from the first of these
that has it:

1. The environment: `DOWNWIND_KEY` for the section `downwind`, and `AIRFLOW__SECTION__KEY` for the others.
2. `downwind.cfg` in the home.
3. `airflow.cfg` in the home, or the file that `AIRFLOW_CONFIG` names. It is only ever read.

A blank value counts as unset. A secret may also be given as a command that prints it: add `_CMD` to the variable's
name, or `_cmd` to the key. Secrets are never handed to tasks. Settings are read when a process starts, and
`downwind config list --include-sources` shows each value in force and where it comes from."""


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "config", "show the settings")
    flags.command(verbs, "get-value", get_value, "print one setting", "section", "option")
    parser = flags.command(verbs, "list", list_settings, "print the settings in force, as a .cfg file")
    parser.add_argument("--section", help="only this one")
    flags.switch(parser, "-d --include-descriptions", "say what each is for")
    flags.switch(parser, "-s --include-sources", "say where each value comes from")
    flags.switch(parser, "-V --include-env-vars", "name each one's environment variable")
    flags.switch(parser, "-c --comment-out-everything", "put # before each value")
    flags.switch(parser, "-a --defaults", "print the defaults instead, described and commented out")
    flags.switch(parser, "--show-values", "print secrets too")
    flags.switch(parser, "--hide-sensitive", "hide secrets, even with --show-values")
    flags.tolerate(parser, "--color=", "-e --include-examples", "-p --exclude-providers")
    flags.command(verbs, "reference", lambda _: output.say(reference()), "print the manual's page of settings")
    why = (
        "Airflow 2's names work as they are. `downwind config list --include-sources` shows the settings that are read."
    )
    flags.refuse_command(verbs, why, "lint", "update")


def get_value(arguments: Namespace) -> None:
    """Beyond our own table, whatever a DAG could read through `conf`."""
    from downwind.sdk.config import conf, settings

    name = arguments.section.lower(), arguments.option.lower()
    rows = {known: row for row in Settings.table() for known in row.names}
    text = rows[name].in_force(settings()).text if name in rows and rows[name].secret else conf.get(*name, None)
    if text is None:
        hint = suggestion(" ".join(name), map(" ".join, rows))
        raise NotFound(f"There is no setting [{name[0]}] {name[1]}.{hint}")
    output.say(text)


def list_settings(arguments: Namespace) -> None:
    settings, sections = Settings(), _by_section()
    if arguments.section and arguments.section not in sections:
        raise NotFound(f"There is no section {arguments.section!r}. Choose from {', '.join(sections)}.")
    for section, rows in sections.items():
        if arguments.section in (None, section):
            output.say(
                "\n".join([f"[{section}]", *(line for row in rows for line in _lines(settings, row, arguments)), ""])
            )


def _lines(settings: Settings, row: Setting[Any], arguments: Namespace) -> Iterator[str]:
    found = row.by_default(settings) if arguments.defaults else row.in_force(settings)
    is_hidden = row.hidden and found.text and (arguments.hide_sensitive or not arguments.show_values)
    if arguments.include_descriptions or arguments.defaults:
        yield f"# {row.doc}"
    if arguments.include_env_vars or arguments.defaults:
        yield f"# Variable: {variable_name(*row.names[0])}"
    if arguments.include_sources:
        yield f"# Source: {found.origin}"
    prefix = "# " * (arguments.comment_out_everything or arguments.defaults)
    text = _HIDDEN if is_hidden else found.text.replace("\n", f"\n{prefix}    ")
    yield f"{prefix}{row.names[0][1]} = {text}".rstrip()


def _by_section() -> dict[str, list[Setting[Any]]]:
    sections: dict[str, list[Setting[Any]]] = {}
    for row in Settings.table():
        sections.setdefault(row.names[0][0], []).append(row)
    return sections


def reference() -> str:
    lines = [_INTRODUCTION]
    for section, rows in _by_section().items():
        lines += ["", f"## [{section}]", "", f"In the environment: `{variable_name(section, 'key')}`.", ""]
        lines += ["| Key | Default | Meaning |", "|---|---|---|", *map(_table_row, rows)]
    return "\n".join(lines)


def _table_row(row: Setting[Any]) -> str:
    notes = [row.doc, *(f"Airflow 2's `[{section}] {key}` works too." for section, key in row.names[1:])]
    notes += ["A secret."] * row.secret + ["Not read from `airflow.cfg`."] * (not row.airflow_cfg)
    cells = (f"`{row.names[0][1]}`", row.default and f"`{row.default.replace('{home}', 'HOME')}`", " ".join(notes))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
