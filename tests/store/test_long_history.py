"""What concerns a few runs does not read all the others."""

import pytest
from sqlalchemy import update

from downwind.actions import dag_files, reruns
from downwind.actions.runs import Trigger, trigger
from downwind.core.messages import Parsed
from downwind.settings import Settings
from downwind.store import runs
from downwind.store.database import Database
from downwind.store.listings.instances import INSTANCES
from downwind.store.listings.paging import Wanted
from downwind.store.tables import task_instances
from tests.support.table import dag, task

RUNS = 6


@pytest.fixture
def tx(tmp_path, database_url):
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": database_url or ""}))
    with database.write() as tx:
        dag_files.record_parse(tx, Parsed("file.py", "", (dag(task("a"), task("b")),)))
        for number in range(RUNS):
            trigger(tx, Trigger(dag_id="dag", run_id=f"run{number}", triggered_by="cli"))
        tx.execute(update(task_instances).values(state="success"))
        yield tx
    database.close()


def change(tx, run_id, task_id, **values):
    chosen = (task_instances.c.run == runs.named(tx, "dag", run_id).id, task_instances.c.task_id == task_id)
    tx.execute(update(task_instances).where(*chosen).values(**values))


@pytest.mark.parametrize(("only", "expected"), [("only_failed", ["run1", "run3"]), ("only_running", ["run4"])])
def test_clearing_by_state_loads_only_the_runs_that_have_it(tx, monkeypatch, only, expected):
    for run_id, state in {"run1": "failed", "run2": "skipped", "run3": "upstream_failed", "run4": "running"}.items():
        change(tx, run_id, "b", state=state)
    loaded, load = [], reruns.load_latest

    def noting(tx, record, *args, **options):
        loaded.append(record.run_id)
        return load(tx, record, *args, **options)

    monkeypatch.setattr(reruns, "load_latest", noting)
    cleared = reruns.clear(tx, reruns.Selection(dag_id="dag", **{only: True}), "a test", dry_run=True)
    assert [each.run.run_id for each in cleared] == loaded == expected


def test_the_default_order_across_runs_is_by_map_index_on_every_page(tx):
    for run_id, index in {"run0": 1, "run2": 0, "run3": 2}.items():
        change(tx, run_id, "a", map_index=index)

    def listed(order, offset):
        page = INSTANCES.page(tx, Wanted({"dag_id": "dag"}, order, limit=3, offset=offset))
        assert page.total == 2 * RUNS
        return [(row.run.run_id, row.instance.task_id, row.instance.map_index) for row in page.rows]

    assert listed((), 2 * RUNS - 4) == [("run5", "b", -1), ("run2", "a", 0), ("run0", "a", 1)]
    for offset in range(2 * RUNS + 1):
        assert listed((), offset) == listed(["map_index"], offset)
