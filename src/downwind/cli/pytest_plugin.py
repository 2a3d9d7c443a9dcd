"""The `run_dag` fixture. Every pytest run in the environment imports this module, so it loads Downwind only on use."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from downwind.cli.rehearsal import Result
    from downwind.sdk.dag import DAG


@pytest.fixture
def run_dag() -> Callable[..., Result]:
    """Run a DAG, or the one with this id, in this process. The run has only the Variables and Connections given."""
    return _run


def _run(
    dag: DAG | str,
    *,
    logical_date: datetime | None = None,
    conf: dict[str, Any] | None = None,
    variables: Mapping[str, Any] | None = None,
    connections: Mapping[str, Any] | None = None,
    results: Mapping[str, Any] | None = None,
) -> Result:
    from downwind.cli.rehearsal import rehearsal
    from downwind.sdk import loading
    from downwind.sdk.config import settings
    from downwind.sdk.timetables.base import in_utc

    loading.prepare_path(settings())
    with rehearsal(use_home=False) as stage:
        stage.provide(
            {key: value if isinstance(value, str) else json.dumps(value) for key, value in (variables or {}).items()},
            {conn_id: _connection(conn_id, given) for conn_id, given in (connections or {}).items()},
        )
        found = _find(dag) if isinstance(dag, str) else dag
        found.settle()
        found.validate()
        date = in_utc(logical_date) if logical_date else datetime.now(UTC)
        return stage.play(found, logical_date=date, conf=conf, results=results)


def _connection(conn_id: str, given: Any) -> Any:
    from downwind.sdk.connection import Connection

    if isinstance(given, str):
        return Connection(conn_id, uri=given)
    return Connection(conn_id, **given) if isinstance(given, Mapping) else given


def _find(dag_id: str) -> DAG:
    from downwind.sdk.dagbag import DagBag

    bag = DagBag()
    if dag_id not in bag.dags:
        broken = "".join(f"\n\n{path} fails to load:\n{error}" for path, error in bag.import_errors.items())
        pytest.fail(f"No file in {bag.dag_folder} defines the DAG {dag_id!r}.{broken}", pytrace=False)
    return bag.dags[dag_id]
