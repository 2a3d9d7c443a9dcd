"""Secrets, plugins and tests of Connections, through a real worker."""

import pytest

from tests.support.engine import Engine

VAULT = """
from airflow.secrets import BaseSecretsBackend

class Vault(BaseSecretsBackend):
    def __init__(self, token, folder):
        assert token == "SEKRET-token"
        self.folder = folder

    def get_conn_value(self, conn_id):
        if conn_id == "far":
            raise OSError("the vault refused SEKRET-token")
        return {"shop": "http://me:SEKRET-shop@shop.invalid", "lite": f"sqlite:///{self.folder}/a.db"}.get(conn_id)

    def get_variable(self, key):
        return {"api_key": "SEKRET-variable"}.get(key)
"""
PLUGIN = """
from airflow.plugins_manager import AirflowPlugin

def twice(number):
    return 2 * number

class Mine(AirflowPlugin):
    name, macros = "mine", [twice]
"""
BROKEN_PLUGIN = "from airflow.sdk import Variable\nraise ValueError('Plugin ' + Variable.get('api_key'))"
CARELESS = """
from airflow.configuration import conf
from airflow.sdk import DAG, Param, Variable, task

KEY = Variable.get("api_key")
with DAG("careless", params={"key": Param(KEY, minLength=9)}, doc_md=f"Uses {KEY}", description=KEY):
    @task.bash(do_xcom_push=False, doc_md=KEY, params={"again": KEY})
    def shell():
        return "echo {{ conn.shop.login }}:{{ conn.shop.password }} {{ macros.mine.twice(21) }}; env | grep AIRFLOW__"

    @task
    def python(params):
        assert params["key"] == KEY
        print("mail", conf.get("smtp", "smtp_password"))

    shell(), python()
"""


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    engine = Engine(tmp_path_factory.mktemp("home"))
    files = {"config/vault.py": VAULT, "plugins/mine.py": PLUGIN, "plugins/broken.py": BROKEN_PLUGIN}
    for name, source in (files | {"dags/careless.py": CARELESS}).items():
        engine.write(f"../{name}", source)
    engine.env |= {
        "AIRFLOW__SECRETS__BACKEND": "vault.Vault",
        "AIRFLOW__SECRETS__BACKEND_KWARGS": '{"token": "SEKRET-token", "folder": "outweighed"}',
        "AIRFLOW__SECRETS__BACKEND_KWARG__FOLDER": str(engine.scratch),
        "AIRFLOW__SMTP__SMTP_PASSWORD_CMD": "printf SEK%s RET-mail",
        "AIRFLOW__CELERY__BROKER_URL": "redis://:SEKRET-broker@redis.invalid",
        "AIRFLOW__OPENSEARCH__PASSWORD": "SEKRET-search",
        "AIRFLOW__CORE__TEST_CONNECTION": "Enabled",
    }
    try:
        yield engine.start()
    finally:
        engine.kill()


def test_secrets_from_a_backend_and_from_settings_reach_tasks_and_no_reader(live):
    live.wait_for_dag("careless")
    run = live.trigger("careless", conf={"key": "***"}).wait()
    assert run.states == {"shell": "success", "python": "success"}
    assert "me:*** 42" in run.log("shell") and "BACKEND=vault.Vault" in run.log("shell")
    assert "mail ***" in run.log("python")
    replies = [live.get(path) for path in ("/dags/careless/details", "/dags/careless/tasks")]
    rehearsed = live.cli("dags", "test", "careless", check=True)
    assert "SEKRET" not in str([replies, run.tasks, run.log("shell"), live.output, rehearsed.stdout, rehearsed.stderr])


def test_plugins_are_listed_with_their_errors(live):
    assert [(plugin["name"], plugin["macros"]) for plugin in live.get("/plugins")["plugins"]] == [
        ("mine", ["mine.twice"])
    ]
    assert [one["error"] for one in live.get("/plugins/importErrors")["import_errors"]] == ["ValueError: Plugin ***"]


def test_connections_are_tested_and_a_backend_that_is_down_is_named(live):
    body = {"connection_id": "new", "conn_type": "sqlite", "host": str(live.scratch / "b.db")}
    assert live.api("POST", "/connections/test", body)["status"] is True
    assert live.cli("connections", "test", "lite").stdout == "Connection success!\n"
    failed = live.cli("connections", "test", "far")
    assert failed.returncode == 1 and "Vault failed to look it up (OSError: the vault refused ***)" in failed.stdout


def test_dates_that_no_schedule_can_step_from_are_refused(live):
    head = "import datetime\nfrom airflow import DAG\n"
    live.add("daily", head + "d = DAG('daily', schedule_interval='@daily', start_date=datetime.datetime(2100, 1, 1))")
    for words in ("dags trigger daily -l 9999-12-31", "dags test daily 0001-01-01"):
        assert "is too far off" in live.cli(*words.split()).stderr
    body = {"dag_id": "daily", "from_date": "0002-01-01", "to_date": "0002-01-02"}
    assert "is too far off" in live.request("POST", "/backfills", body).text
