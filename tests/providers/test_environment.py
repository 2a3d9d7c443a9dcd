"""What the other tests rest on: the official packages are in force, and Airflow's core is not."""

import json
import sys
from importlib import metadata
from pathlib import Path

from tests.providers.outcomes import succeeded


def test_the_core_is_installed_only_where_it_was_asked_for():
    cores = {each.name.replace("_", "-"): each.version for each in metadata.distributions()}.get("apache-airflow-core")
    assert cores == ("3.3.2" if Path(sys.prefix).name == "beside-airflow" else None)


def test_official_packages_take_over_and_no_file_of_the_core_runs(start_engine):
    source = """
        import sys
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook
        from airflow.providers.common.sql.sensors.sql import SqlSensor
        from airflow.providers.http.hooks.http import HttpHook
        from airflow.providers.postgres.hooks.postgres import PostgresHook
        from airflow.providers.smtp.hooks.smtp import SmtpHook
        from airflow.providers.sqlite.hooks.sqlite import SqliteHook
        from airflow.sdk import DAG, task

        with DAG("origins"):
            @task(multiple_outputs=True)
            def look():
                kinds = (DAG, S3Hook, SqlSensor, HttpHook, PostgresHook, SmtpHook, SqliteHook)
                files = [str(vars(module).get("__file__")) for module in list(sys.modules.values())]
                return {
                    "ours": [kind.__name__ for kind in kinds if kind.__module__.startswith("downwind.")],
                    "core": [name for name in files if "site-packages/airflow/" in name and "/providers/" not in name],
                }

            look()
    """
    engine = start_engine()
    assert succeeded(engine.play("origins", source)).xcom("look") == {"ours": ["DAG"], "core": []}
    listed = {
        row["provider"]: row["package_name"] for row in json.loads(engine.cli("providers", "list", "-o", "json").stdout)
    }
    assert listed.items() >= {"common.sql": "apache-airflow-providers-common-sql", "standard": "downwind"}.items()
