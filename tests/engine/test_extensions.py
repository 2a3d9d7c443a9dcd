"""What an installation adds around its DAGs: an XCom backend, plugins, policies and mail, through the real worker."""

import email
import json

import pytest
from aiosmtpd.controller import Controller

from tests.support.dags import HEAD, noted
from tests.support.engine import Engine
from tests.support.servers import free_port
from tests.support.waiting import until

BACKEND = """
import json, uuid
from airflow.models.xcom import BaseXCom

class InFiles(BaseXCom):
    @staticmethod
    def serialize_value(value, key=None, task_id=None, dag_id=None, run_id=None, map_index=None, **kwargs):
        path = SCRATCH / f"{task_id}-{uuid.uuid4()}.json"
        path.write_text(json.dumps(value))
        return BaseXCom.serialize_value(f"file://{path}")

    @staticmethod
    def deserialize_value(result):
        return json.loads(Path(BaseXCom.deserialize_value(result).removeprefix("file://")).read_text())
"""

POLICIES = """
from airflow.exceptions import AirflowClusterPolicySkipDag, AirflowClusterPolicyViolation

def dag_policy(dag):
    if "banned" in dag.tags:
        raise AirflowClusterPolicyViolation("No banned tags here.")
    if "elsewhere" in dag.tags:
        raise AirflowClusterPolicySkipDag("Not on this installation.")

def task_policy(task):
    if task.dag_id == "policed":
        task.retries, task.retry_delay = 1, timedelta(0)
        task.on_failure_callback = lambda context: note("policed", context["ti"].try_number)

def task_instance_mutation_hook(task_instance):
    if task_instance.try_number >= 1 and task_instance.dag_id == "policed":
        task_instance.queue = "retries"
"""

PLUGIN = """
import sys
from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin

@hookimpl
def on_dag_run_running(dag_run, msg):
    note(dag_run.dag_id + ".heard", f"run {dag_run.state}")

@hookimpl
def on_dag_run_success(dag_run, msg):
    note(dag_run.dag_id + ".heard", f"run {dag_run.state} {dag_run.end_date >= dag_run.start_date}")

@hookimpl
def on_task_instance_success(previous_state, task_instance):
    note(task_instance.dag_id + ".heard", f"{task_instance.task_id} {task_instance.task.dag.dag_id}")

@hookimpl
def on_asset_changed(asset):
    note("assets", asset.name)

def shout(text):
    return text.upper()

class Packaged(AirflowPlugin):
    name = "packaged"
    macros = [shout]
    listeners = [sys.modules[__name__]]
"""


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content))
        return "250 OK"


@pytest.fixture(scope="module")
def inbox():
    inbox = Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=free_port())
    server.start()
    inbox.port = server.port
    yield inbox
    server.stop()


@pytest.fixture(scope="module")
def engine(tmp_path_factory, inbox):
    engine = Engine(tmp_path_factory.mktemp("home"))
    files = {
        "plugins/in_files.py": HEAD + BACKEND,
        "config/airflow_local_settings.py": HEAD + POLICIES,
        "site/packaged.py": HEAD + PLUGIN,
        "site/packaged-1.dist-info/METADATA": "Name: packaged\nVersion: 1\n",
        "site/packaged-1.dist-info/entry_points.txt": "[airflow.plugins]\npackaged = packaged:Packaged\n",
    }
    for name, text in files.items():
        (engine.home / name).parent.mkdir(parents=True, exist_ok=True)
        (engine.home / name).write_text(text)
    plain = {"disable_ssl": True, "disable_tls": True, "from_email": "dags@example.invalid"}
    server = {"conn_type": "smtp", "host": "127.0.0.1", "port": inbox.port, "extra": plain}
    engine.env |= {
        "PYTHONPATH": str(engine.home / "site"),
        "AIRFLOW__CORE__XCOM_BACKEND": "in_files.InFiles",
        "AIRFLOW__SMTP__SMTP_HOST": "127.0.0.1",
        "AIRFLOW__SMTP__SMTP_PORT": str(inbox.port),
        "AIRFLOW__SMTP__SMTP_STARTTLS": "False",
        "AIRFLOW_CONN_SMTP_DEFAULT": json.dumps(server),
    }
    try:
        yield engine.start()
    finally:
        engine.kill()


def test_a_backend_carries_values_through_a_mapping_and_a_branch(engine):
    source = """
with DAG("backed"):
    @task(multiple_outputs=True)
    def settings():
        return {"factor": 2}
    @task
    def items():
        return [1, 2, 3]
    @task
    def scale(x, factor):
        return x * factor
    @task.branch
    def pick(values):
        return "big" if sum(values) == 12 else "small"
    scaled = scale.partial(factor=settings()["factor"]).expand(x=items())
    pick(scaled) >> [EmptyOperator(task_id="big"), EmptyOperator(task_id="small")]
"""
    run = engine.play("backed", HEAD + source)
    assert (run.state, run.states["big"], run.states["small"]) == ("success", "success", "skipped")
    assert len(list(engine.scratch.glob("scale-*.json"))) == 3


def test_a_packaged_plugin_gives_macros_and_hears_of_tasks_runs_and_assets(engine):
    source = """
from airflow.sdk import AssetAlias
with DAG("plugged"):
    @task(outlets=[Asset("named"), AssetAlias("any")])
    def say(word, outlet_events=None):
        assert word == "HI"
        outlet_events[AssetAlias("any")].add(Asset("through_alias"))
    say("{{ macros.packaged.shout('hi') }}")
"""
    assert engine.play("plugged", HEAD + source).state == "success"
    until(lambda: len(noted(engine, "plugged.heard")) == 3, lambda: noted(engine, "plugged.heard"), 10)
    assert sorted(noted(engine, "plugged.heard")) == ["run running", "run success True", "say plugged"]
    until(lambda: noted(engine, "assets") == ["named", "through_alias"], lambda: noted(engine, "assets"), 10)


def test_policies_refuse_skip_and_change(engine):
    source = """
DAG("banned", tags=["banned"], auto_register=True).__enter__().__exit__(None, None, None)
with DAG("elsewhere", tags=["elsewhere"]):
    pass
with DAG("policed"):
    BashOperator.partial(task_id="fails").expand(bash_command=["false"])
"""
    failed = engine.play("policed", HEAD + source).tasks["fails[0]"]
    assert (failed["try_number"], failed["queue"]) == (2, "retries")
    until(lambda: noted(engine, "policed") == ["2"], seconds=10)
    assert not engine.request("GET", "/dags/banned").ok and not engine.request("GET", "/dags/elsewhere").ok
    (error,) = engine.get("/importErrors")["import_errors"]
    assert "No banned tags" in error["stack_trace"] and "Not on this" not in error["stack_trace"]


@pytest.mark.parametrize(("dag_id", "schedule"), [("mail2", "schedule_interval"), ("mail3", "schedule")])
def test_mail_notifiers_and_the_dags_callback(engine, inbox, dag_id, schedule):
    source = f"""
from airflow.notifications.basenotifier import BaseNotifier

class Noting(BaseNotifier):
    template_fields = ("text",)
    def __init__(self, text):
        self.text = text
    def notify(self, context):
        failed = [one.task_id for one in context["dag_run"].get_task_instances(state="failed")]
        note("{dag_id}", f"{{self.text}} {{failed}}")

tell = Noting("{{{{ dag.dag_id }}}} {{{{ ti.task_id }}}} {{{{ params.who }}}} {{{{ reason }}}}")
mail = {{"email": ["a@example.invalid"], "retries": 1, "retry_delay": timedelta(0), "email_on_retry": False}}
with DAG("{dag_id}", {schedule}=None, default_args=mail, params={{"who": "nobody"}}, on_failure_callback=[tell]):
    BashOperator(task_id="breaks", bash_command="exit 3") >> EmptyOperator(task_id="after")
"""
    engine.play(dag_id, HEAD + source, conf={"who": "me"})
    assert until(lambda: noted(engine, dag_id), seconds=10) == [f"{dag_id} breaks me task_failure ['breaks']"]
    (message,) = until(lambda: [one for one in inbox if dag_id in one["Subject"]], seconds=10)
    assert message["To"] == "a@example.invalid"
