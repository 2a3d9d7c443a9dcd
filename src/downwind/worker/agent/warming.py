"""What the root does once, so that no process forked from it has to. None of it runs user code.

In a fork each page that is first written to costs a copy, so even a cache that is quick to fill is worth filling here.
"""

from __future__ import annotations

import inspect
import io
import sys
from contextlib import redirect_stdout, suppress
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import cast, get_args

import msgspec

from downwind.core import wire
from downwind.core.asks import AnyAsk, answer_type
from downwind.core.messages import Errand, Launch
from downwind.core.outcomes import Outcome
from downwind.core.records import Instance, RunRecord
from downwind.core.states import RunType
from downwind.sdk import channel, loading, plugins, policies, results, runner, serde
from downwind.sdk.describe import describe
from downwind.worker.agent import hot_code

_COMMON = (
    *(f"downwind.operators.{name}" for name in ("bash", "decorators", "empty", "files", "python")),
    *(f"airflow.{name}" for name in ("sdk", "decorators", "operators.bash", "operators.python")),
    *(f"airflow.providers.standard.operators.{name}" for name in ("bash", "empty", "python")),
)
_DRILL = Path(__file__).with_name("drill.py")
_ROUNDS = 2


def prepare_for_forks() -> None:
    plugins.entry_points()
    policies.entry_points()
    for name in _COMMON:
        import_module(name)
    for kind in (Errand | None, *map(answer_type, get_args(AnyAsk))):
        with suppress(msgspec.ValidationError):
            wire.decode(b"0", kind)  # A type's first use costs milliseconds.
    with suppress(Exception):  # A setting that spoils the drill will spoil a real file too, which can tell the user.
        drill()  # What runs only the first time is not worth gathering.
        hot_code.gather(drill)
        for _ in range(_ROUNDS):  # Python rewrites a function's code after its first few calls.
            drill()


def after_import() -> None:
    """Amazon's hooks call `inspect.stack()`, whose first use in a process resolves the path of every module."""
    if "airflow.providers.amazon.aws.hooks.base_aws" in sys.modules:
        inspect.getmodule(sys._getframe(), "")


def drill() -> list[Outcome]:
    previous = channel.connect(cast(channel.Channel, SimpleNamespace(tell=lambda progress: None)))
    try:
        with plugins.suspended(), policies.suspended(), redirect_stdout(io.StringIO()):
            return _load_and_run()
    finally:
        channel.connect(previous)


def _load_and_run() -> list[Outcome]:
    dag = loading.load_file(_DRILL).dags["drill"]
    del sys.modules[loading.get_unique_dag_module_name(str(_DRILL))]
    wire.encode(describe(dag))
    serde.loads(serde.dumps(results.outputs({"list": [1]}, multiple=True)))
    now = datetime.now(UTC)
    run = RunRecord(dag_id=dag.dag_id, run_id="drill", run_type=RunType.MANUAL, logical_date=now, run_after=now)
    outcomes: list[Outcome] = []
    for task_id, index in (("classic", -1), ("decorated", -1), ("mapped", 0)):
        runner.run_task(dag, Launch("drill", "", run, Instance(task_id=task_id, map_index=index)), outcomes.append)
    return outcomes
