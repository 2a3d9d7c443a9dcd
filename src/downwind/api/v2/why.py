"""What Airflow's API lacks: why something stands where it does."""

from __future__ import annotations

from downwind.actions import explaining, lookup
from downwind.actions.access import Can
from downwind.actions.explaining import Explanation
from downwind.api.calls import Call
from downwind.api.inputs import Int, Text
from downwind.api.routing import Routes
from downwind.api.v2.instances import TASK
from downwind.api.v2.runs import RUN

routes = Routes("Why")


@routes.get("/dags/{dag_id}/why", Can.READ_DAGS)
def explain_dag(call: Call, dag_id: Text) -> Explanation:
    """This also answers for a DAG that is missing."""
    return explaining.of_dag(call.tx, dag_id)


@routes.get(f"{RUN}/why", Can.READ_DAGS)
def explain_dag_run(call: Call, dag_id: Text, dag_run_id: Text) -> Explanation:
    return explaining.of_run(call.tx, lookup.run(call.tx, dag_id, dag_run_id))


@routes.get(f"{TASK}/why", Can.READ_DAGS)
def explain_task_instance(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int | None = None
) -> Explanation:
    return explaining.of_task(call.tx, lookup.run(call.tx, dag_id, dag_run_id), task_id, map_index)
