"""More DAGs are due at once than one turn looks at."""

from downwind.actions import dag_files
from downwind.actions.runs import Trigger, trigger
from downwind.core.messages import Hello, Launch, Parsed
from downwind.scheduler.planner import MOST_REVIEWS
from downwind.scheduler.turns import Scheduler
from downwind.settings import Settings
from downwind.store.database import Database
from tests.support.table import dag, task


def test_the_first_runs_start_at_once_and_no_dag_is_starved(tmp_path):
    environment = {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False", "AIRFLOW__CORE__PARALLELISM": "0"}
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path), **environment}))
    ids = [f"dag{number:03}" for number in range(2 * MOST_REVIEWS + 1)]
    with database.write() as tx:
        dag_files.record_parse(tx, Parsed("file.py", "", tuple(dag(task("only"), dag_id=each) for each in ids)))
        for dag_id in ids:
            trigger(tx, Trigger(dag_id=dag_id, triggered_by="cli"))
    scheduler = Scheduler(database, fence=0)

    def started(*reports):
        with database.write() as tx:
            for dag_id in ids[:MOST_REVIEWS]:
                tx.post("review", dag_id)
        return sorted(order.run.dag_id for order in scheduler.turn(reports) if isinstance(order, Launch))

    assert [started(Hello("worker")), started(), started()] == [ids[:MOST_REVIEWS], ids[MOST_REVIEWS:-1], ids[-1:]]
    database.close()
