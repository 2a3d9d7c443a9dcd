"""Alerts for the whole installation, sent by the real engine to servers on this machine."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

from downwind.settings import Settings
from downwind.settings.sources import SettingError
from tests.support.dags import HEAD
from tests.support.servers import free_port
from tests.support.waiting import until

TROUBLE = """
with DAG("failing", max_consecutive_failed_dag_runs=3):
    @task
    def divide():
        raise ValueError(f"<!channel> sees {os.environ.get('DOWNWIND_ALERTS')}")
    divide()
with DAG("stuck"):
    BashOperator(task_id="load", bash_command="true", pool="absent", sla=0.1, email="team@example.invalid")
"""


class Hook(BaseHTTPRequestHandler):
    """`/hang` answers only once the test is over, and the others refuse until `is_up`."""

    def do_POST(self):
        body, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        if self.path == "/hang":
            server.over.wait()
            return
        is_up = server.is_up
        (server.taken if is_up else server.refused).append((self.path, body))
        self.send_response(200 if is_up else 503)
        self.end_headers()

    def log_message(self, *args):
        pass


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def hook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.is_up, server.taken, server.refused, server.over = False, [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture
def mail():
    controller = Controller(Inbox(), "127.0.0.1", free_port(), server_hostname="mail.invalid")
    controller.start()
    yield controller
    controller.stop()


def test_alerts_are_retried_outlive_the_scheduler_and_arrive_together(new_engine, database_url, hook, mail):
    engine = new_engine(database_url)
    engine.env |= {
        "DOWNWIND_ALERTS": f"{hook.url}/hang {hook.url}/s3cret slack+{hook.url}/slack mailto:oncall@example.invalid",
        "DOWNWIND_ALERT_INTERVAL": "0",
        "DOWNWIND_ALERT_AFTER": "0.1",
        "AIRFLOW__SMTP__SMTP_HOST": "127.0.0.1",
        "AIRFLOW__SMTP__SMTP_PORT": str(mail.port),
        "AIRFLOW__SMTP__SMTP_STARTTLS": "False",
        "no_proxy": "127.0.0.1",
    }
    engine.write("broken.py", "import airflow.no_such_dag_helper")
    engine.write("trouble.py", HEAD + TROUBLE)
    engine.start().wait_for_dag("stuck")
    engine.trigger("stuck", dag_run_id="waits")
    for run in [engine.trigger("failing", dag_run_id=f"run{number}") for number in range(3)]:
        run.wait()

    def mailed():
        return "".join(message.get_body().get_content() for message in mail.handler)

    wanted = (
        "broken.py does not load",
        "stuck has been",  # Running, or on a busy machine still queued.
        "missed the SLA",
        "&lt;!channel&gt;",
        "Late:<pre>load",
    )
    until(lambda: hook.refused and all(text in mailed() for text in wanted), lambda: mailed() + engine.output)
    subjects = {message["To"]: message["Subject"] for message in mail.handler}
    assert subjects["oncall@example.invalid"].startswith("[Downwind] ")
    assert subjects["team@example.invalid"] == "[airflow] SLA miss on DAG=stuck"
    scheduler = engine.component("scheduler")
    scheduler.kill()
    until(lambda: not scheduler.is_running())
    hook.is_up = True
    until(lambda: len(dict(hook.taken)) == 2, lambda: engine.output)

    bodies = dict(reversed(hook.taken))
    # On a busy machine, the failing runs may take long enough to count as waits.
    alerts = [one for one in bodies["/s3cret"]["alerts"] if (one["kind"], one["dag_id"]) != ("long_wait", "failing")]
    kinds = {one["kind"]: one for one in alerts}
    assert sorted(one["kind"] for one in alerts) == [
        *("import_error", "long_wait", "run_failed", "run_failed", "run_failed", "schedule_held", "sla_missed")
    ]
    assert "3 failed runs" in bodies["/s3cret"]["summary"]
    assert "ValueError: <!channel> sees None" in kinds["run_failed"]["reason"]
    assert "no_such_dag_helper" in kinds["import_error"]["reason"]
    assert "'absent'" in kinds["long_wait"]["reason"] and "'absent'" in kinds["sla_missed"]["reason"]
    assert kinds["long_wait"]["link"].endswith("/dags/stuck/runs/waits")
    assert "&lt;!channel&gt;" in bodies["/slack"]["text"] and "/runs/run0|failing failed>" in bodies["/slack"]["text"]
    assert "status 503" in engine.output
    assert "s3cret" not in engine.output and "Traceback" not in engine.output


def test_the_command_says_whether_a_test_alert_arrived(new_engine, hook):
    engine = new_engine()
    engine.env |= {"DOWNWIND_ALERTS": f"{hook.url}/s3cret", "no_proxy": "127.0.0.1"}
    refused = engine.cli("alerts", "test")
    assert refused.returncode == 1
    assert refused.stdout == "It did not reach destination 1 (webhook): it answered with status 503\n"
    hook.is_up = True
    assert engine.cli("alerts", "test").returncode == 0
    assert hook.taken[0][1]["summary"] == "Downwind's alerts reach you"


@pytest.mark.parametrize("text", ["hooks.example.invalid/s3cret", "https://[s3cret", "mailto:s3cret"])
def test_a_wrong_address_is_refused_and_not_shown(tmp_path, text):
    with pytest.raises(SettingError, match="write https://") as refusal:
        Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_ALERTS": text}).validate()
    assert "s3cret" not in str(refusal.value)
