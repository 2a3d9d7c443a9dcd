"""DAGs that combine features, held to how they ended on Airflow 2.11.2 and 3.3.2.

For each run, the JSON files give its state and each task's state, try number and XComs. A DAG is triggered once
unless it has a schedule, and is then treated as `AFTERWARDS` says.
"""

import json
from pathlib import Path

import pytest

from tests.support.engine import Engine

HERE = Path(__file__).parent
RECORDED = {generation: json.loads((HERE / f"airflow{generation}.json").read_text()) for generation in (2, 3)}

AFTERWARDS = {
    "a_short_circuit_opens_after_a_clear": lambda run: run.clear("gate", include_downstream=True),
    "an_asset_updated_again_by_a_clear": lambda run: run.clear("make"),
    "clearing_a_setup_repeats_its_teardown": lambda run: run.clear("up"),
    "clearing_only_what_failed": lambda run: run.clear(only_failed=True),
    "clearing_the_arm_not_taken": lambda run: run.clear("right", include_downstream=True),
    "clearing_upstream": lambda run: run.clear("left", include_upstream=True),
    "clearing_work_repeats_its_setup_and_teardown": lambda run: run.clear("b"),
    "empty_mapping_fills_after_a_clear": lambda run: run.clear("items", include_downstream=True),
    "mapped_retries_then_a_clear_of_one_index": lambda run: run.clear(["flaky", 2], include_downstream=True),
    "mapping_grows_after_a_clear": lambda run: run.clear("items", include_downstream=True),
    "marking_a_success_as_failed": lambda run: run.mark("first", "failed"),
    "marking_one_index_as_a_success": lambda run: run.mark("each", "success"),
}

# Here one Airflow runs mapped tasks that were to be skipped. Downwind does as the other does.
WRONG_IN = {"branch_before_mapping": 2, "short_circuit_before_a_mapped_group": 3}


@pytest.fixture(scope="module", params=[2, 3])
def played(request, tmp_path_factory):
    engine, recorded = Engine(tmp_path_factory.mktemp("home")), RECORDED[request.param]
    engine.env |= {"AIRFLOW__CORE__DAGS_FOLDER": str(HERE / "dags"), "DOWNWIND_AIRFLOW_GENERATION": str(request.param)}
    try:
        engine.start()
        for dag_id in recorded:
            engine.wait_for_dag(dag_id)
        by_hand = [dag_id for dag_id, runs in recorded.items() if len(runs) == 1 and not dag_id.startswith("follows")]
        runs = [engine.trigger(dag_id, logical_date="2024-03-15T06:30:00Z") for dag_id in by_hand]
        for run in [run.wait() for run in runs]:
            if run.dag_id == "an_asset_updated_again_by_a_clear":
                engine.wait_for_runs("follows_the_clear", 1)
            AFTERWARDS.get(run.dag_id, id)(run)
        for dag_id, expected in recorded.items():
            engine.wait_for_runs(dag_id, len(expected))
        yield request.param, engine
    finally:
        engine.kill()


def ending(run):
    tasks = {name: [row["state"], row["try_number"], {}] for name, row in run.tasks.items()}
    for row in run.engine.every(f"{run.path}/taskInstances/~/xcomEntries", "xcom_entries"):
        task_id, index, key = row["task_id"], row["map_index"], row["key"]
        if not key.startswith(("_link_", "skipmixin_key", "external_run_ids")):
            tasks[task_id + (f"[{index}]" if index >= 0 else "")][2][key] = run.xcom(task_id, key, index)
    return {"state": run.state, "tasks": tasks}


def without_xcoms(runs):
    return [(run["state"], {name: task[:2] for name, task in run["tasks"].items()}) for run in runs]


def test_each_dag_ends_as_on_airflow(played):
    generation, engine = played
    for dag_id, expected in RECORDED[generation].items():
        runs = sorted(engine.runs(dag_id), key=lambda run: run.record["logical_date"] or "")
        found = [ending(run) for run in runs]
        if WRONG_IN.get(dag_id) == generation:
            assert without_xcoms(found) == without_xcoms(RECORDED[5 - generation][dag_id]), dag_id
        else:
            assert found == expected, dag_id
