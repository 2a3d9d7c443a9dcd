import json

import boto3
import pytest

from tests.providers.outcomes import succeeded

SECRETS = {
    "airflow/connections/as_json": json.dumps({"conn_type": "http", "host": "api.invalid", "password": "first-secret"}),
    "airflow/connections/as_uri": "postgres://me:second%2Fsecret@db.invalid:5433/shop",
    "airflow/variables/api_key": "third-secret",
    "airflow/variables/colour": "from the backend",
}


@pytest.fixture(scope="module")
def engine(start_engine, moto):
    manager = boto3.client("secretsmanager", **moto)
    for name, value in SECRETS.items():
        manager.create_secret(Name=name, SecretString=value)
    return start_engine(
        {name: {"conn_type": "http", "host": "database.invalid"} for name in ("as_json", "only_stored")},
        AIRFLOW__SECRETS__BACKEND="airflow.providers.amazon.aws.secrets.secrets_manager.SecretsManagerBackend",
        AIRFLOW__SECRETS__BACKEND_KWARGS=json.dumps(moto),
        AIRFLOW_VAR_COLOUR="from the environment",
        AIRFLOW_VAR_SHAPE="from the environment",
    )


def test_the_backend_comes_first_and_its_secrets_are_masked(engine):
    source = """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG, BaseHook, Variable, task

        with DAG("secrets", description=Variable.get("colour")):
            @task
            def read():
                connections = [BaseHook.get_connection(name) for name in ("as_json", "as_uri", "only_stored")]
                secrets = [connections[0].password, connections[1].password, Variable.get("api_key")]
                print("Seen:", *secrets)
                return [[each.host for each in connections], [each[::-1] for each in secrets], Variable.get("shape")]

            read()
            BashOperator(task_id="echo", bash_command="echo Seen: {{ conn.as_json.password }} {{ var.value.api_key }}")
    """
    run = succeeded(engine.play("secrets", source))
    hosts, backwards, shape = run.xcom("read")
    assert hosts == ["api.invalid", "db.invalid", "database.invalid"]
    assert [each[::-1] for each in backwards] == ["first-secret", "second/secret", "third-secret"]
    assert (engine.get("/dags/secrets")["description"], shape) == ("from the backend", "from the environment")
    assert "Seen: *** *** ***" in run.log("read")
    assert "Seen: *** ***" in run.log("echo")
    assert "-secret" not in run.log("read") + run.log("echo") + json.dumps(run.tasks) + engine.output


def test_commands_see_the_backend(engine):
    assert engine.cli("variables", "get", "colour").stdout == "from the backend\n"
    assert "db.invalid" in engine.cli("connections", "get", "as_uri", "--output=json").stdout
