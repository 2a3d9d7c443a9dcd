"""Finding a Variable or a Connection where a task would. Secrets backends and hooks are user code, and run apart."""

from __future__ import annotations

import os
from typing import Any

from downwind.actions import answers
from downwind.core import wire
from downwind.core.asks import GetConnection, GetVariable
from downwind.core.errands import FindSecret, Job
from downwind.core.errors import Invalid
from downwind.core.messages import Errand, ErrandDone
from downwind.core.records import ConnectionRecord
from downwind.settings import Settings
from downwind.store import backends
from downwind.store.database import Database


def existing_database(settings: Settings) -> Database:
    """The home's if it has one, else an empty one in memory, so that a command which only looks makes no state."""
    return Database(settings, None if backends.may_exist(settings) else backends.Sqlite(None), migrate=False)


class Stored:
    """Answers user code's questions from the home's database, if it has one. It makes none, and changes nothing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database: Database | None = None

    def answer(self, question: Any) -> Any:
        self._database = self._database or existing_database(self._settings)
        with self._database.read() as tx:
            return answers.read(tx, question)


def variable(key: str) -> str | None:
    found: str | None = _find(FindSecret("variable", key), str | None, "AIRFLOW_VAR_", GetVariable(key))
    return found


def connection(conn_id: str) -> ConnectionRecord | None:
    job, kind = FindSecret("connection", conn_id), ConnectionRecord | None
    found: ConnectionRecord | None = _find(job, kind, "AIRFLOW_CONN_", GetConnection(conn_id))
    return found


def _find(job: FindSecret, kind: Any, prefix: str, question: object) -> Any:
    settings = Settings()
    backends = (settings.sources.find("secrets", "backend"), settings.sources.find("workers", "secrets_backend"))
    may_be_outside = prefix + job.name.upper() in os.environ or any(found and found.text for found in backends)
    found = ask(job, kind, "The look-up") if may_be_outside else None
    return Stored(settings).answer(question) if found is None else found


def ask(job: Job, kind: Any, what: str) -> Any:
    """Have a process of its own do a job that concerns no DAG. `what` names the job and begins a sentence."""
    from downwind.cli.workbench import workbench
    from downwind.worker.errands import Errands

    settings, results = Settings(dict(os.environ)), list[ErrandDone]()
    stored = Stored(settings)

    def answer(request: object) -> object:
        if not isinstance(request, ErrandDone):
            return stored.answer(request)
        results.append(request)
        site.loop.stop()
        return None

    with workbench(settings, answer) as site:
        Errands(site).add(Errand("asked", "", "", job))
        site.loop.run()
    if results[0].error:
        raise Invalid(f"{what} failed: {results[0].error}")
    return wire.decode(results[0].result, kind)
