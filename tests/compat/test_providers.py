"""A small provider, laid out and registered as the official ones are, in an interpreter of its own."""

import json
import os
import subprocess
import sys

import pytest

INFO = {
    "package-name": "apache-airflow-providers-acme",
    "connection-types": [{"connection-type": "acme", "hook-class-name": "airflow.providers.acme.parts.AcmeHook"}],
    "task-decorators": [{"name": "acme", "class-name": "airflow.providers.acme.parts.acme_task"}],
    "asset-uris": [{"schemes": ["acme"], "handler": None, "factory": "airflow.providers.acme.parts.make_asset"}],
    "dialects": [{"dialect-type": "acme", "dialect-class-name": "airflow.providers.acme.parts.Dialect"}],
    "config": {"acme": {"options": {"region": {"default": "north"}, "token": {"default": None}}}},
}
PARTS = """
    from airflow.sdk import Asset, BaseHook
    from airflow.sdk.bases.decorator import DecoratedOperator, task_decorator_factory
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.secrets import BaseSecretsBackend

    class AcmeHook(BaseHook):
        conn_name_attr = "acme_conn_id"
        def __init__(self, acme_conn_id):
            self.acme_conn_id = acme_conn_id

    class Shouting(DecoratedOperator, PythonOperator):
        def __init__(self, *, python_callable, op_args, op_kwargs, **kwargs):
            call = {"python_callable": python_callable, "op_args": op_args, "op_kwargs": op_kwargs}
            super().__init__(kwargs_to_upstream=call, **call, **kwargs)
        def execute(self, context):
            return super().execute(context).upper()

    def acme_task(python_callable=None, **kwargs):
        return task_decorator_factory(python_callable, decorated_operator_class=Shouting, **kwargs)

    def make_asset(*, shelf, extra=None):
        return Asset(uri=f"acme://store/{shelf}", extra=extra)

    class Vault(BaseSecretsBackend):
        def get_variable(self, key, team_name=None):
            return f"vault:{key}"
"""


@pytest.fixture
def provide(write):
    def provide(name, info="{}", **modules):
        package = f"airflow.providers.{name}"
        folder = f"site/{package.replace('.', '/')}"
        record = f"site/apache_{package.replace('.', '_')}-1.2.3.dist-info"
        write(f"{record}/METADATA", f"Name: apache-{package.replace('.', '-')}\nVersion: 1.2.3\n")
        write(f"{record}/entry_points.txt", f"[apache_airflow_provider]\nprovider_info={package}:info\n")
        write(f"{folder}/__init__.py", f"def info():\n    return {info}")
        for module, text in modules.items():
            write(f"{folder}/{module.replace('__', '/')}.py", text)

    provide("acme", repr(INFO), parts=PARTS)
    return provide


def test_the_manager_describes_providers(provide, python):
    assert python("""
        from airflow.providers_manager import ProvidersManager
        manager = ProvidersManager()
        hook = manager.hooks["acme"]
        print(hook.connection_id_attribute_name, manager.providers[hook.package_name].version)
        print(*manager.dialects, "sqlite" in manager.hooks, manager.hooks.get("unknown"))
    """) == ["acme_conn_id", "1.2.3", "acme", "True", "None"]


def test_hooks_settings_and_secrets_come_from_providers(provide, python):
    code = """
        from airflow.sdk import Connection, Variable, conf
        print(Connection(conn_id="mine", conn_type="acme").get_hook().acme_conn_id)
        print(conf.get("acme", "region"), conf.has_option("acme", "token"), Variable.get("key"))
    """
    backend = {"AIRFLOW__SECRETS__BACKEND": "airflow.providers.acme.parts.Vault"}
    assert python(code, **backend) == ["mine", "north", "False", "vault:key"]


def test_a_providers_decorator_makes_a_task(provide, python):
    assert python("""
        from airflow.sdk import DAG, task
        with DAG("d") as dag:
            task.acme(task_id="shout")(lambda word: word)("quiet")
        print(dag.test().get_task_instance("shout").state, dag.get_task("shout").execute({}))
    """)[-2:] == ["success", "QUIET"]


def test_a_broken_provider_harms_no_other(provide, python):
    provide("broken", "1 / 0")
    assert python("from downwind.sdk import providers; print(*providers.installed())") == [INFO["package-name"]]


def test_lineage_is_collected_only_for_a_plugin_that_reads_it(provide, python, write):
    code = """
        from airflow.sdk.lineage import get_hook_lineage_collector
        collector = get_hook_lineage_collector()
        for arguments in ({"shelf": 7}, {"shelf": 7}, {"wrong": 1}):
            collector.add_output_asset(context=None, scheme="acme", asset_kwargs=arguments)
        for output in collector.collected_assets.outputs:
            print(output.asset.uri, output.count)
    """
    assert python(code) == []
    write(
        "plugins/reader.py",
        """
        from airflow.plugins_manager import AirflowPlugin
        from airflow.sdk.lineage import HookLineageReader
        class Reading(AirflowPlugin):
            name = "reading"
            hook_lineage_readers = [HookLineageReader]
        """,
    )
    assert python(code) == ["acme://store/7", "2"]


def test_built_in_hooks_satisfy_the_official_sql_operators(provide, python):
    provide("common.sql", hooks__sql="from airflow.sdk import BaseHook\nclass DbApiHook(BaseHook): ...")
    code = """
        from airflow.providers.common.sql.hooks.sql import DbApiHook
        from airflow.sdk import BaseHook
        hook = BaseHook.get_hook("db")
        print(isinstance(hook, DbApiHook), *hook.get_first("select 6 * 7"))
    """
    assert python(code, AIRFLOW_CONN_DB='{"conn_type": "sqlite", "host": "a.db"}')[-2:] == ["True", "42"]


def test_dropped_arguments_work_directly_in_default_args_and_mapped(provide, python):
    provide(
        "docker",
        operators__docker="""
        from airflow.sdk import BaseOperator
        class DockerOperator(BaseOperator):
            def __init__(self, *, image, auto_remove="never", skip_on_exit_code=None, **kwargs):
                super().__init__(**kwargs)
                self.given = auto_remove, skip_on_exit_code
        """,
    )
    assert python("""
        from airflow import DAG
        from airflow.operators.docker_operator import DockerOperator
        print(*DockerOperator(task_id="a", image="i", auto_remove=False, skip_exit_code=7).given)
        with DAG("d", default_args={"auto_remove": True, "skip_exit_code": 9}):
            print(*DockerOperator(task_id="b", image="i").given)
            print(*DockerOperator(task_id="c", image="i", auto_remove="force").given)
            DockerOperator.partial(task_id="d", skip_exit_code=3).expand(image=["i"])
    """) == ["never", "7", "success", "9", "force", "9"]


def test_a_dropped_bigquery_operator_submits_the_same_jobs(provide, python):
    provide(
        "google",
        cloud__hooks__bigquery="class BigQueryHook: ...",
        cloud__operators__bigquery="""
        import json
        from airflow.sdk import BaseOperator
        class BigQueryCreateTableOperator(BaseOperator): ...
        class BigQueryInsertJobOperator(BaseOperator):
            job_id = None
            def __init__(self, configuration, gcp_conn_id="default", **kwargs):
                super().__init__(**kwargs)
                self.configuration, self.gcp_conn_id = configuration, gcp_conn_id
            def execute(self, context):
                return json.loads(json.dumps([self.gcp_conn_id, self.configuration["query"]]))
        """,
    )
    printed = python("""
        import json
        from airflow.contrib.operators.bigquery_operator import BigQueryOperator
        task = BigQueryOperator(
            task_id="q", sql=["one", "two"], destination_dataset_table="p:d.t$1", bigquery_conn_id="mine"
        )
        print(json.dumps(task.execute({})))
    """)
    (conn_id, first), (_, second) = json.loads("".join(printed))
    assert (conn_id, first["query"], second["query"], first["useLegacySql"]) == ("mine", "one", "two", True)
    assert first["destinationTable"] == {"projectId": "p", "datasetId": "d", "tableId": "t$1"}


def test_providers_list_shows_who_serves_each(provide, tmp_path):
    provide("common.sql")
    command = [os.path.join(os.path.dirname(sys.executable), "downwind"), "providers", "list", "-o", "json"]
    rows = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}))
    packages = {row["provider"]: row["package_name"] for row in rows}
    assert packages["acme"] == INFO["package-name"]
    assert packages["common.sql"] == "apache-airflow-providers-common-sql"
    assert packages["standard"] == packages["postgres"] == "downwind"
