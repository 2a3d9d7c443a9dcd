"""`dag.test()` and `dag.cli()`: trying a DAG from its own file."""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from re import Pattern
from typing import TYPE_CHECKING, Any

from downwind.core.spec import RETURN_KEY
from downwind.sdk import loading, timezone
from downwind.sdk.config import settings
from downwind.sdk.dag_run import DagRun
from downwind.sdk.secret_files import load_connections_dict, load_variables
from downwind.sdk.task_instance import TaskInstance
from downwind.sdk.timetables.base import in_utc

if TYPE_CHECKING:
    from downwind.cli.rehearsal import Result
    from downwind.sdk.dag import DAG


class _RehearsedInstance(TaskInstance):
    """Its run's database is gone, so it answers from the values that the run left."""

    dag_run: _RehearsedRun

    def xcom_pull(
        self, task_ids: Any = None, dag_id: Any = None, key: Any = RETURN_KEY, *_: Any, **options: Any
    ) -> Any:
        if task_ids is not None and not isinstance(task_ids, str):
            return [self.xcom_pull(task_id, dag_id, key, **options) for task_id in task_ids]
        indexes = options.get("map_indexes", self.map_index if task_ids is None else None)
        values = self.dag_run.values(task_ids or self.task_id, key or RETURN_KEY)
        if isinstance(indexes, int) or -1 in values or not values:
            return values.get(indexes if isinstance(indexes, int) else -1, options.get("default"))
        return [value for index, value in sorted(values.items()) if indexes is None or index in indexes]


class _RehearsedRun(DagRun):
    def __init__(self, result: Result, dag: DAG) -> None:
        super().__init__(result.run, dag)
        self._result = result

    def find_instances(self, **filters: Any) -> list[TaskInstance]:
        task_ids, index, states = map(filters.get, ("task_ids", "map_index", "states"))
        return [
            _RehearsedInstance.of(record, self)
            for record in self._result.instances
            if (not task_ids or record.task_id in task_ids)
            and index in (None, record.map_index)
            and (not states or record.state in states)
        ]

    def values(self, task_id: str, key: str) -> dict[int, Any]:
        """By map index."""
        indexes = (record.map_index for record in self._result.instances if record.task_id == task_id)
        pushed = {
            index: self._result.xcoms.get(task_id if index < 0 else f"{task_id}[{index}]", {}) for index in indexes
        }
        return {index: xcoms[key] for index, xcoms in pushed.items() if key in xcoms}

    def refresh_from_db(self, session: Any = None) -> None:
        """It has ended, and cannot change."""


def rehearse(
    dag: DAG,
    logical_date: datetime | None,
    run_after: datetime | None,
    conf: dict[str, Any] | None,
    connections_file: str | None,
    variables_file: str | None,
    mark_success_pattern: Pattern[str] | str | None,
) -> DagRun:
    from downwind.cli import rehearsal  # The one import upward: a run needs the scheduler.

    loading.prepare_path(settings())
    dag.settle()
    dag.validate()
    variables: Mapping[str, Any] = load_variables(variables_file) if variables_file else {}
    result = rehearsal.rehearse(
        dag,
        logical_date=logical_date and in_utc(logical_date),
        run_after=run_after and in_utc(run_after),
        conf=conf,
        variables={key: value if isinstance(value, str) else json.dumps(value) for key, value in variables.items()},
        connections=load_connections_dict(connections_file) if connections_file else {},
        mark_success_pattern=mark_success_pattern,
    )
    return _RehearsedRun(result, dag)


def command_line(dag: DAG, argv: Sequence[str] | None = None) -> None:
    arguments = _parser(dag).parse_args(argv)
    dag.check_cycle()
    if arguments.verb == "list":
        print("\n".join(sorted(dag.task_ids)))
        return
    if arguments.noun == "tasks":
        dag = dag.partial_subset([arguments.task_id], include_upstream=False)
    run = dag.test(logical_date=arguments.logical_date or timezone.utcnow(), run_conf=arguments.conf)
    if run.state != "success":
        raise SystemExit(1)


def _parser(dag: DAG) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=f"Try the DAG {dag.dag_id}. For all else, use the `downwind` command.")
    nouns = parser.add_subparsers(dest="noun", required=True)
    dags = nouns.add_parser("dags", help="the whole DAG").add_subparsers(dest="verb", required=True)
    tasks = nouns.add_parser("tasks", help="its tasks").add_subparsers(dest="verb", required=True)
    tasks.add_parser("list", help="print their ids")
    one_task = tasks.add_parser("test", help="run one, in this process")
    one_task.add_argument("task_id", choices=dag.task_ids, metavar="task_id")
    for test in (one_task, dags.add_parser("test", help="run it once, in this process")):
        test.add_argument("logical_date", nargs="?", type=timezone.parse)
        test.add_argument("-c", "--conf", type=json.loads, help="the run's conf, as JSON")
    return parser
