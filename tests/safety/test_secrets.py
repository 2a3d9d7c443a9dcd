"""Where secrets are not to be found, and what a task can reach all the same."""

import json
import socket

import requests
from sqlalchemy import make_url

from downwind.settings import Settings
from downwind.settings.sources import variable_name
from tests.support.dags import HEAD
from tests.support.engine import PASSWORD
from tests.support.waiting import until


def test_no_secret_setting_reaches_a_worker_in_any_form():
    names = [variable_name(*name) + form for name in Settings.secret_names() for form in ("", "_CMD", "_SECRET")]
    assert "AIRFLOW__CORE__FERNET_KEY_CMD" in names
    kept = Settings(dict.fromkeys(names, "hush") | {"AIRFLOW_CONN_DB": "yours"}).worker_environment()
    assert ("hush" in kept.values(), kept["AIRFLOW_CONN_DB"]) == (False, "yours")


def test_no_secret_of_downwinds_is_in_a_task_a_command_line_or_a_log(new_engine, postgres_url):
    source = """
with DAG("prying"):
    @task
    def look():
        note("seen", Path("/proc/self/environ").read_bytes())
        raise ValueError
    look() >> BashOperator(task_id="shell", bash_command='env >> "$SCRATCH/seen"', trigger_rule="all_done")
    look.override(task_id="last")()
"""
    engine = new_engine(make_url(postgres_url).set(password="hush-database").render_as_string(hide_password=False))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        engine.env |= {
            "AIRFLOW__CORE__FERNET_KEY": "hush" + "A" * 39 + "=",
            "AIRFLOW__API_AUTH__JWT_SECRET": "hush" * 16,
            "DOWNWIND_OIDC_CLIENT_SECRET": "hush-provider",
            "DOWNWIND_ALERTS": f"http://127.0.0.1:{deaf.getsockname()[1]}/hush-webhook",
        }
        run = engine.start().play("prying", HEAD + source)
        until(lambda: "alert" in engine.output.lower(), "a failed alert")
    seen = [(engine.scratch / "seen").read_text(), engine.output, run.log("look"), run.log("shell")]
    seen += [" ".join(process.cmdline()) for process in engine.processes() if process.is_running()]
    seen += [engine.cli("info").stdout, json.dumps(engine.get("/eventLogs"))]
    assert seen[0].count("DOWNWIND_HOME") == 3
    assert [text for text in seen if "hush" in text or PASSWORD in text] == []


def test_a_generated_password_is_kept_out_of_output_that_is_no_terminal(new_engine):
    engine = new_engine()
    del engine.env["DOWNWIND_ADMIN_PASSWORD"]
    engine._log_in = lambda: "Log in as" in engine.output
    file = engine.start().home / ".downwind/admin.password"
    assert str(file) in engine.output and file.read_text().strip() not in engine.output


def test_conf_and_xcoms_are_masked_where_airflow_3_masks_them(capped):
    source = """
from airflow.sdk import Variable
with DAG("confided"):
    @task
    def tell(given, dag_run=None, task=None):
        task.log.info("Starting", conf=dag_run.conf, token="hush-keyword")
        task.log.info(dag_run.conf)
        print(Variable.get("confided_password"))
        return Variable.get("confided_password")
    tell({"api_key": "{{ dag_run.conf.api_key }}"})
"""
    conf = {"api_key": "hush-conf", "day": "monday"}
    capped.api("POST", "/variables", {"key": "confided_password", "value": "hush-variable"})
    run = capped.play("confided", HEAD + source, conf=conf)
    page = capped.http.get(f"{capped.url}/dags/confided/runs/{run.run_id}").text
    for text in (run.log("tell"), json.dumps(capped.get("/eventLogs", dag_id="confided")), page):
        assert "monday" in text and "hush" not in text
    assert run.tasks["tell"]["rendered_fields"]["op_args"] == [{"api_key": "***"}]
    assert (run.record["conf"], run.xcom("tell")) == (conf, "hush-variable")


def test_a_task_reaches_every_variable_connection_and_dag_but_not_the_api(capped):
    source = """
from airflow.sdk import Connection, Variable
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
with DAG("neighbour", access_control={"others": {"can_read"}}):
    task(task_id="a")(lambda: "theirs")()
with DAG("reaching"):
    @task
    def reach(ti=None):
        Variable.set("reached", "yes")
        pulled = ti.xcom_pull("a", dag_id="neighbour", run_id="one")
        key = Path(os.environ["DOWNWIND_HOME"], ".downwind/fernet.key")
        return [pulled, Connection.get("reachable").password, Variable.get("reached"), os.access(key, os.R_OK)]
    TriggerDagRunOperator(task_id="start", trigger_dag_id="neighbour", trigger_run_id="one",
                          wait_for_completion=True) >> reach()
"""
    capped.api("POST", "/connections", {"connection_id": "reachable", "conn_type": "x", "password": "word"})
    assert capped.play("reaching", HEAD + source).xcom("reach") == ["theirs", "word", "yes", True]
    with requests.Session() as stranger:
        stranger.trust_env = False
        assert stranger.get(f"{capped.url}/api/v2/dags").status_code == 401
