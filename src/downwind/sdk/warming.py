"""What a parent does once so that its forks need not. In a fork, each page that is first written to costs a copy."""

from __future__ import annotations

import io
import time
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any, cast

from downwind.core.messages import Launch
from downwind.core.records import Instance, RunRecord
from downwind.core.states import RunType
from downwind.sdk import channel, plugins, results, serde, templates
from downwind.sdk.attempt import Attempt

_COMPILING_SECONDS = 0.01
_DRILLS = 10  # Python rewrites a function's code after its first few calls.


def preload() -> None:
    """For a library parent. Running a made-up task imports what tasks need and fills caches, with no user code."""
    from downwind.sdk.dag import DAG
    from downwind.sdk.decorators import task

    plugins.entry_points()
    previous = channel.connect(cast(channel.Channel, SimpleNamespace(tell=lambda progress: None)))
    try:
        with plugins.suspended(), redirect_stdout(io.StringIO()):
            with DAG("drill") as dag:
                task(task_id="drill", do_xcom_push=False)(lambda day, **context: day)("{{ ds }}")
            for _ in range(_DRILLS):
                _drill(dag)
    finally:
        channel.connect(previous)


def _drill(dag: Any) -> None:
    now = datetime.now(UTC)
    run = RunRecord(dag_id=dag.dag_id, run_id="drill", run_type=RunType.MANUAL, logical_date=now, run_after=now)
    attempt = Attempt(dag, Launch("drill", "", run, Instance(task_id="drill")))
    attempt.run()
    attempt.restore_environment()
    serde.loads(serde.dumps(results.outputs({"list": [1]}, multiple=True)))


def warm(dag: Any) -> None:
    """For a run parent: load plugins, and compile as many templates as a moment allows."""
    plugins.load()
    deadline = time.monotonic() + _COMPILING_SECONDS
    env = templates.keep_spare_environment(dag)
    for task in dag.tasks if getattr(env, "is_stock", False) else ():
        for source in _templates_in([vars(task).get(field) for field in task.template_fields]):
            with suppress(Exception):  # The task that has this template will report what is wrong with it.
                env.from_string(source)
        if time.monotonic() > deadline:
            break


def _templates_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and ("{{" in value or "{%" in value):
        yield value
    elif type(value) in (list, tuple, dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _templates_in(item)
