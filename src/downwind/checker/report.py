"""Putting what each file's load showed together with what its source shows."""

from __future__ import annotations

import os
import re
import shlex
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from downwind.checker import mistakes, names
from downwind.checker.findings import DagFacts, FileReport, Finding, Report
from downwind.checker.syntax import Module
from downwind.compat import generation
from downwind.core.reasons import listed
from downwind.core.schedules import Ticks
from downwind.core.spec import DagSpec
from downwind.sdk.discovery import Listing, Scanner, ignore_syntax, source_of
from downwind.sdk.generation import VALID_IN_BOTH, judge
from downwind.settings import Settings
from downwind.worker.footprint import Footprint

_SKIPPED = {
    "ignored": "it matches .airflowignore",
    "safe_mode": "it lacks the word `airflow`, or the word `dag` ([core] dag_discovery_safe_mode)",
}
_FRAME = re.compile(r'^\s*File "(.*)", line (\d+).*\n(?:    .*\n)*', re.MULTILINE)
_FIXES = {
    "No module named": "Install the package that has it, in Downwind's environment.",
    "took more than": "Move the slow work into a task.",
    "` isn't defined": "Add it with `downwind connections add`, or set its AIRFLOW_CONN_ variable.",
}


class Load(NamedTuple):
    dags: list[DagSpec]
    error: str | None
    seconds: float
    footprint: Footprint
    secrets: list[str]
    """What it asked the database for, as in "the Variable 'x'"."""


def build(
    settings: Settings, listing: Listing, loads: Mapping[str, Load], plugin_errors: Mapping[str, str], why: str | None
) -> Report:
    """`why` is the reason for the default generation, if it has one."""
    folder = settings.dags_folder
    files = {folder / path: _loaded(folder, path, load) for path, load in sorted(loads.items())}
    _find_rivals(list(files.values()))
    imported = {Path(read.path) for load in loads.values() for read in load.footprint.reads if read.use == "code"}
    for path, why in listing.skipped.items():
        reason = "it is a module that DAG files import" if folder / path in imported else _SKIPPED[why]
        files[folder / path] = FileReport(path=path, status="skipped", why_skipped=reason)
    _add_modules(files, settings, listing, imported)
    for source, error in plugin_errors.items():
        _add_plugin_failure(files.setdefault(Path(source), FileReport(path=source, status="fails")), source, error)
    for path, load in loads.items():
        _add_reach(files, folder, load.footprint.reached)
        if why is None:
            files[folder / path].findings += _unsettled(folder / path, load.dags)
    reports = sorted(files.values(), key=lambda report: report.path)
    for report in reports:
        findings = {_look_beside(finding, folder.parent) for finding in report.findings}
        report.findings = sorted(findings, key=lambda finding: (finding.line or 0, finding.message))
    every = [finding for report in reports for finding in report.findings]
    return Report(
        folder=str(folder),
        default_generation=settings.default_generation,
        default_generation_reason=why,
        files=reports,
        missing_providers=sorted(set(filter(None, map(names.missing_provider, every)))),
        errors=sum(finding.severity == "error" for finding in every),
        warnings=sum(finding.severity == "warning" for finding in every),
    )


def _loaded(folder: Path, path: str, load: Load) -> FileReport:
    file = folder / path
    report = FileReport(
        path=path,
        status="fails" if load.error else "loads",
        seconds=round(load.seconds, 3),
        dags=[DagFacts(dag.dag_id, dag.generation, dag.generation_reason, len(dag.tasks)) for dag in load.dags],
        traceback=load.error,
        findings=_read(file),
    )
    generations = {dag.generation for dag in load.dags}
    if load.error and not generations and (evidence := generation.of_file(file)):
        generations = {judge(evidence).generation}
    report.generation = generations.pop() if len(generations) == 1 else None
    if load.secrets and not any(finding.rule == "top-level-variable" for finding in report.findings):
        report.findings.append(mistakes.reads_at_top_level(f"Code that it calls reads {', '.join(load.secrets)}", None))
    if load.error:
        _add_failure(report, file, load.error)
    return report


def _add_plugin_failure(report: FileReport, source: str, error: str) -> None:
    """A package brings its plugin unasked, and the DAGs that use the package seldom need it."""
    report.status, report.why_skipped, report.traceback = "fails", None, error
    _add_failure(report, Path(source), error)
    if not Path(source).is_absolute():
        report.status, report.why_skipped = "skipped", "it is an installed package's plugin, and does not load"
        report.findings = [replace(each, severity="warning") for each in report.findings]


def _add_modules(files: dict[Path, FileReport], settings: Settings, listing: Listing, imported: set[Path]) -> None:
    """A task may import one that no DAG file does, or nothing may, so what is wrong with it is only a warning."""
    folder, plugins = settings.dags_folder, Scanner(settings.plugins_folder, False).scan(ignore_syntax(settings))
    others = {*(folder / path for path in listing.others), *(settings.plugins_folder / path for path in plugins.files)}
    for file in (imported | others) - {folder / path for path in listing.files}:
        if findings := [each if file in imported else replace(each, severity="warning") for each in _read(file)]:
            module = FileReport(
                path=_shown(folder, file), status="skipped", why_skipped="it is outside the DAGs folder"
            )
            files.setdefault(file, module).findings = findings


def _read(file: Path) -> list[Finding]:
    """A file that cannot be read or parsed has no findings here. Loading it says why."""
    found = []
    with suppress(OSError, zipfile.BadZipFile):
        for member, source in _sources(file):
            with suppress(SyntaxError, ValueError, RecursionError):
                module = Module(source)
                for finding in (*names.findings(module), *mistakes.findings(module)):
                    found.append(replace(finding, message=f"In {member}: {finding.message}") if member else finding)
    return found


def _sources(file: Path) -> Iterator[tuple[str, bytes]]:
    if file.suffix != ".zip":
        yield "", file.read_bytes()
        return
    with zipfile.ZipFile(file) as archive:
        yield from ((name, archive.read(name)) for name in archive.namelist() if name.endswith(".py"))


def _add_failure(report: FileReport, file: Path, error: str) -> None:
    frames = list(_FRAME.finditer(error))
    line = next((int(frame[2]) for frame in reversed(frames) if frame[1] == str(file)), None)
    message = error[frames[-1].end() if frames else 0 :].strip()
    if any(finding.severity == "error" and finding.message in message for finding in report.findings):
        return
    if frames and frames[-1][1] != str(file):
        message += f"\n(raised at {frames[-1][1]}:{frames[-1][2]})"
    fix = next((fix for sign, fix in _FIXES.items() if sign in message), "")
    report.findings.append(Finding("load-error", "error", line, message, fix))


def _look_beside(finding: Finding, project: Path) -> Finding:
    """Astronomer's images put the project on Python's path, and its DAGs import from `include/` there."""
    missing = re.search(r"No module named '(\w+)'", finding.message)
    if missing and any(os.path.exists(project / name) for name in (missing[1], f"{missing[1]}.py")):
        return replace(finding, fix=f"It is beside the DAGs. Run: export PYTHONPATH={shlex.quote(str(project))}")
    return finding


def _add_reach(files: dict[Path, FileReport], folder: Path, place: tuple[str, int] | None) -> None:
    """The source shows only the usual ways of reaching outside, and the load the first of any kind."""
    if place:
        file = Path(place[0])
        report = files.setdefault(file, FileReport(path=_shown(folder, file), status="loads"))
        report.findings.append(mistakes.reaches_outside(place[1]))


def _unsettled(file: Path, dags: list[DagSpec]) -> list[Finding]:
    """A file that was written for Downwind has no dates to keep."""
    ids = [dag.dag_id for dag in dags if dag.generation_reason == VALID_IN_BOTH and isinstance(dag.schedule, Ticks)]
    if not ids or "airflow" not in source_of(file):
        return []
    message = (
        f"Nothing says whether {listed(ids)} ran on Airflow 2 or 3, so 3 is assumed. From Airflow 2, `ds` would move "
        "from the start of a run's interval to its end: a day later, on a daily schedule."
    )
    fix = "Put `airflow_generation = 2` (or 3) under [downwind] in downwind.cfg, or keep airflow.cfg in the home."
    return [Finding("unsettled-generation", "warning", None, message, fix)]


def _find_rivals(reports: list[FileReport]) -> None:
    owners: dict[str, str] = {}
    for report in reports:
        for dag in report.dags:
            if (owner := owners.setdefault(dag.dag_id, report.path)) != report.path:
                message = f"The DAG id {dag.dag_id!r} is also defined in {owner}."
                fix = "Give one of them another id, or delete one file."
                report.findings.append(Finding("duplicate-dag-id", "error", None, message, fix))


def _shown(folder: Path, file: Path) -> str:
    return str(file.relative_to(folder) if file.is_relative_to(folder) else file)
