"""`downwind check`: whether a folder of DAGs will work, with no server and nothing left behind."""

from __future__ import annotations

import argparse
import json
import os
import textwrap
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import flags, output
from downwind.core.errors import Invalid

if TYPE_CHECKING:
    from downwind.checker.findings import FileReport, Report
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    parser = flags.command(commands, "check", run, "say whether a folder of DAGs will work, and what to fix")
    parser.add_argument(
        "folder", nargs="?", type=Path, help="of DAG files, or with a dags/ in it (default: the home's)"
    )
    parser.add_argument("--timeout", type=flags.whole(1), metavar="SECONDS", help="for each file (default: 30)")
    flags.switch(parser, "--json", "print the report as JSON")
    flags.switch(parser, "--strict", "exit with 1 for warnings as well as for errors")


def run(arguments: argparse.Namespace) -> int:
    import msgspec

    from downwind.cli.inspection import inspect

    environment = dict(os.environ) | _pointing_at(arguments.folder)
    if arguments.timeout:
        environment["AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"] = str(arguments.timeout)
    report = inspect(environment)
    if arguments.json:
        print(json.dumps(msgspec.to_builtins(report)))  # All ASCII, whatever the locale makes of a path.
    else:
        _print(report)
    return int(bool(report.errors or (arguments.strict and report.warnings)))


def _pointing_at(folder: Path | None) -> dict[str, str]:
    """The folder above a `dags/` is its home, where its `plugins/`, `config/` and settings are."""
    from downwind.settings.sources import chosen_home

    if folder is None:
        return {}
    folder = Path(os.path.abspath(folder.expanduser()))
    if not folder.is_dir():
        raise Invalid(f"{folder} is not a folder. Name the one that holds your DAG files.")
    if folder.name != "dags" and (folder / "dags").is_dir():
        folder /= "dags"
    chosen = {"AIRFLOW__CORE__DAGS_FOLDER": str(folder)}
    if folder.name == "dags" and not chosen_home():
        chosen["DOWNWIND_HOME"] = str(folder.parent)
    return chosen


def _print(report: Report) -> None:
    output.show(map(_row, report.files), "table", empty=f"There are no Python files in {report.folder}.")
    for file in report.files:
        for finding in file.findings:
            place = f"{file.path}:{finding.line}" if finding.line else file.path
            lines = f"{finding.message}\nFix: {finding.fix}" if finding.fix else finding.message
            output.say(f"\n{place}: {finding.severity}: {finding.rule}\n{textwrap.indent(lines, '    ')}")
    statuses = Counter(file.status for file in report.files)
    output.say(
        f"\n{output.counted(sum(len(file.dags) for file in report.files), 'DAG')} in {report.folder}\n"
        f"Files: {statuses['loads']} loaded, {statuses['fails']} failed, {statuses['skipped']} skipped. "
        f"{output.counted(report.errors, 'error')}, {output.counted(report.warnings, 'warning')}.\n"
        f"A DAG that is valid in both generations gets Airflow {report.default_generation}'s meaning, "
        f"as {report.default_generation_reason or 'nothing says which is meant'}."
    )
    if report.missing_providers:
        output.say(f"To install what is missing, run: downwind providers add {' '.join(report.missing_providers)}")


def _row(file: FileReport) -> dict[str, object]:
    reasons = dict.fromkeys(dag.generation_reason for dag in file.dags)
    return {
        "file": file.path,
        "status": file.status,
        "dags": None if file.status == "skipped" else len(file.dags),
        "seconds": None if file.seconds is None else f"{file.seconds:.2f}",
        "generation": file.generation or ("both" if file.dags else None),
        "why": file.why_skipped or "; ".join(reasons),
    }
