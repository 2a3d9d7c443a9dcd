"""`downwind airflow-command`: a command named `airflow`, for scripts that call it. It is there only when asked for."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
import sysconfig
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import flags, output
from downwind.core.errors import Conflict, Invalid

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_MARK = "# Written by `downwind airflow-command install`."


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "airflow-command", "add or remove a command named `airflow` that runs Downwind")
    for name, run, about in (("install", _install, "add it"), ("remove", _remove, "remove it")):
        flags.command(verbs, name, run, about).add_argument(
            "--folder", type=Path, default=sysconfig.get_path("scripts"), help="where (default: beside `downwind`)"
        )


def _install(arguments: argparse.Namespace) -> None:
    script = _our_place(arguments.folder)
    try:
        script.write_text(
            f'#!/bin/sh\n{_MARK}\nexec {shlex.quote(sys.executable)} -P -m downwind.cli.airflow_command "$@"\n'
        )
        script.chmod(0o755)
    except OSError as error:
        raise Invalid(f"{script} cannot be written: {error.strerror}. Choose a place with --folder.") from None
    output.say(f"Wrote {script}. Where it comes first on PATH, `airflow` now runs Downwind.")


def _remove(arguments: argparse.Namespace) -> None:
    script = _our_place(arguments.folder)
    try:
        script.unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"{script} cannot be removed: {error.strerror}.") from None
    output.say(f"{script} is gone.")


def _our_place(folder: Path) -> Path:
    script = folder.absolute() / "airflow"
    if os.path.lexists(script) and not (script.is_file() and _MARK.encode() in script.read_bytes()):
        raise Conflict(
            f"{script} is not Downwind's, so it is left alone. Use --folder with one that is earlier on PATH."
        )
    return script


def _as_airflow(words: list[str]) -> int:
    """Downwind's commands are Airflow's, so only what a script takes for granted about Airflow is dealt with here."""
    from downwind.cli.main import main, restart_if_ascii

    restart_if_ascii()
    if words == ["version"]:  # Scripts choose their flags by it.
        from downwind.compat.version import version

        print(version)
        return 0
    from downwind.settings.sources import chosen_home

    if not (chosen_home() or Path(".downwind").is_dir()):
        os.environ["AIRFLOW_HOME"] = str(Path.home() / "airflow")
    if "AIRFLOW_CTX_DAG_ID" in os.environ and not _has_database():
        output.note("airflow: a task is not given the database's address, so it cannot run this. Use the REST API.")
        return 1
    return main(words)


def _has_database() -> bool:
    from downwind.settings import Settings
    from downwind.store.backends import may_exist

    return may_exist(Settings())


if __name__ == "__main__":
    sys.exit(_as_airflow(sys.argv[1:]))
