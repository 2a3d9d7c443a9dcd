from downwind.actions import dag_files
from downwind.actions.runs import Trigger, trigger
from downwind.core.messages import Parsed
from downwind.settings import Settings
from downwind.store.database import Database
from tests.support.table import dag, task


def test_a_dag_that_is_edited_again_and_again_keeps_few_versions_in_memory(tmp_path):
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path)}))
    with database.write() as tx:
        for dag_id, edition in [("quiet", 0), *(("busy", edition) for edition in range(50))]:
            dag_files.record_parse(tx, Parsed(f"{dag_id}.py", "", (dag(task(f"t{edition}"), dag_id=dag_id),)))
            trigger(tx, Trigger(dag_id=dag_id, triggered_by="cli", run_id=str(edition)))
    database.close()
    kept = {(graph.spec.dag_id, *graph.tasks) for graph in database.graphs.values()}
    assert {("quiet", "t0"), ("busy", "t49")} <= kept
    assert len(kept) < 20
