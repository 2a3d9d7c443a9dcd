"""Finding one DAG and loading it into this process, for a rehearsal."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from downwind.cli import survey
from downwind.cli.rehearsal import Rehearsal, rehearsal
from downwind.compat import finder
from downwind.core import reasons
from downwind.core.addresses import DEFAULT_BUNDLE
from downwind.core.errors import Invalid, NotFound
from downwind.sdk import config, interrupts, loading, plugins
from downwind.sdk.dag import DAG
from downwind.sdk.describe import describe
from downwind.sdk.discovery import source_of
from downwind.sdk.masking import masker, secrets_of
from downwind.worker.first_start import first_generation
from downwind.worker.tracebacks import full_text, load_error


@contextmanager
def loaded(dag_id: str, source: Path | None, bundles: list[str] | None) -> Iterator[tuple[Rehearsal, DAG]]:
    """`source` is a file or a folder to look in, in place of the first of the bundles."""
    settings = config.settings()
    source = source or _bundle_folder(bundles)
    place = source.expanduser().absolute()
    if not place.exists():
        raise NotFound(f"There is no {place}. Go to the project's folder, or name the DAG's file with --subdir.")
    files = [place] if place.is_file() else [place / path for path in survey.scan(settings, place).files]
    _assume_generation(files)
    masker.add(secrets_of(settings))
    finder.install()
    loading.prepare_path(settings)
    if not place.is_relative_to(settings.dags_folder):
        loading.prepare_path(settings, place.parent if place.is_file() else place)
    with rehearsal() as stage, redirect_stdout(_Masked(sys.stdout)), redirect_stderr(_Masked(sys.stderr)):
        logging.getLogger("downwind.scheduler").setLevel(logging.WARNING)
        plugins.load()
        yield stage, _find(dag_id, place, files)


def _bundle_folder(named: list[str] | None) -> Path:
    settings = config.settings()
    name = (named or [*settings.local_bundles, *settings.dag_bundles, DEFAULT_BUNDLE])[0]
    if name not in settings.local_bundles:
        raise Invalid(f"The bundle {name!r} is not a folder. Clone its repository, and name the folder with --subdir.")
    settings.code_folder = settings.local_bundles[name]
    return settings.code_folder


class _Masked:
    """A stream that hides the secrets which the task has read, as a worker does for its log."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(masker.text(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _assume_generation(named: list[Path]) -> None:
    """The one that the first start would write down."""
    settings = config.settings()
    if settings.airflow_generation is None:
        listing = survey.scan(settings)
        listing.files = listing.files or dict.fromkeys(map(str, named), ())
        settings.airflow_generation = first_generation(settings, listing)
        os.environ["DOWNWIND_AIRFLOW_GENERATION"] = str(settings.airflow_generation)


def _find(dag_id: str, place: Path, files: list[Path]) -> DAG:
    """Files are tried likeliest first. If one that spells out the id fails, it is taken to be the one."""
    odds = {file: _odds(dag_id, file) if len(files) > 1 else 1 for file in files}
    seen: list[str] = []
    errors: dict[Path, str] = {}
    for file in sorted(files, key=lambda file: -odds[file]):
        if not odds[file] and any(odds[broken] for broken in errors):
            break
        dag, others, error = _load(dag_id, file)
        if dag:
            return dag
        seen += others
        if error:
            errors[file] = error
    for file, error in errors.items():
        if odds[file]:
            raise Invalid(f"{file} fails to load.\n{error}")
    broken = f" It may be in a file that fails to load: {reasons.listed([file.name for file in errors])}."
    raise NotFound(f"There is no DAG {dag_id!r} in {place}.{reasons.suggestion(dag_id, seen)}{broken * bool(errors)}")


def _odds(dag_id: str, file: Path) -> int:
    name, text = re.escape(dag_id), source_of(file)
    defines = re.search(rf"""(DAG\(|\bdag_id\s*=)\s*["']{name}["']|\bdef {name}\(""", text)
    return 2 * bool(defines) + 2 * (file.stem == dag_id) + (f'"{dag_id}"' in text or f"'{dag_id}'" in text)


def _load(dag_id: str, file: Path) -> tuple[DAG | None, list[str], str]:
    """The DAG if the file has it, all of the file's ids, and its error."""
    limit = config.settings().import_timeout
    overdue = f"{file.name} took more than {limit:g} seconds ([core] dagbag_import_timeout) to load."
    try:
        with interrupts.time_limit(limit, overdue) if limit > 0 else nullcontext():
            found = loading.load_file(file)
        dag = None if any(repr(dag_id) in error for error in found.errors) else found.dags.get(dag_id)
        if dag:
            describe(dag)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return None, [], full_text(load_error(error))
    return dag, list(found.dags), "\n".join(found.errors)
