import psycopg
import pytest

from tests.providers.outcomes import succeeded

PROJECT = {
    "dbt_project.yml": "{name: shop, profile: shop}",
    "seeds/sales.csv": "item,amount\ntea,4\ntea,5\ncake,2\n",
    "models/totals.sql": "select item, sum(amount) * {{ var('by', 1) }} as total from {{ ref('sales') }} group by 1",
    "models/best.sql": "select item from {{ ref('totals') }} order by total desc limit 1",
    "models/schema.yml": "models: [{name: totals, columns: [{name: total, data_tests: [unique]}]}]",
}
SOURCE = """
import os
from pathlib import Path
from airflow.sdk import DAG, task
from cosmos import DbtDag, DbtTaskGroup, ExecutionConfig, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.profiles import PostgresUserPasswordProfileMapping

mapping = PostgresUserPasswordProfileMapping("warehouse", profile_args={"schema": "public"})
shared = {
    "project_config": ProjectConfig(Path(__file__).with_name("shop")),
    "profile_config": ProfileConfig("shop", "dev", profile_mapping=mapping),
    "execution_config": ExecutionConfig(dbt_executable_path=os.environ["DBT"]),
}
whole = DbtDag(dag_id="whole", **shared)

with DAG("grouped"):
    part = DbtTaskGroup(
        group_id="dbt",
        render_config=RenderConfig(select=["totals"]),
        operator_args={"vars": {"by": "{{ ti.xcom_pull(task_ids='factor') }}"}},
        **shared,
    )
    task(task_id="factor")(lambda: 0)() >> part >> task(task_id="publish")(lambda: None)()
"""


@pytest.fixture(scope="module")
def engine(start_engine, warehouse, tools, tmp_path_factory):
    engine = start_engine(
        {"warehouse": warehouse.fields},
        DBT=str(tools / "dbt"),
        AIRFLOW__COSMOS__CACHE_DIR=str(tmp_path_factory.mktemp("cosmos")),
        AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT="90",
    )
    for name, text in PROJECT.items():
        engine.write(f"shop/{name}", text)
    engine.add("whole", SOURCE)
    return engine


@pytest.mark.timeout(300)
def test_a_project_becomes_a_dag_that_builds_it(engine, warehouse):
    edges = {each["task_id"]: each["downstream_task_ids"] for each in engine.get("/dags/whole/tasks")["tasks"]}
    assert edges == {
        "sales_seed": ["totals.run"],
        "totals.run": ["totals.test"],
        "totals.test": ["best_run"],
        "best_run": [],
    }
    run = succeeded(engine.trigger("whole").wait_for("totals.run", "success"))
    with psycopg.connect(warehouse.url) as connection:
        assert connection.execute("SELECT * FROM totals NATURAL JOIN best").fetchall() == [("tea", 9)]
    assert "Completed successfully" in run.log("best_run")
    updated = {event["uri"].rpartition("/")[2] for event in engine.get("/assets/events")["asset_events"]}
    assert updated >= {"totals", "best"}

    # With a factor of 0 every total is the same, so dbt's test of them fails.
    run = succeeded(engine.trigger("grouped"), but={"dbt.totals.test": "failed", "publish": "upstream_failed"})
    assert "unique_totals_total" in run.log("dbt.totals.test")


def test_its_plugin_for_airflows_web_server_disturbs_nothing(engine):
    source = """
        from airflow.sdk import DAG, task

        with DAG("plain"):
            task(task_id="greet")(lambda: "hello")()
    """
    assert "WARNING" not in succeeded(engine.play("plain", source)).log("greet")
    assert "fastapi" in str(engine.get("/plugins/importErrors"))
