import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.providers.outcomes import succeeded
from tests.support.waiting import until

TOKEN, WEBHOOK = "xoxb-dummy-token", "T0/B0/dummy-webhook"


class Slack(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts[message["text"]] = (self.path, self.headers["Authorization"], message.get("channel"))
        answer = {"ok": False, "error": "channel_not_found"} if message.get("channel") == "#absent" else {"ok": True}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode() if self.path.startswith("/api/") else b"ok")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def slack():
    with ThreadingHTTPServer(("127.0.0.1", 0), Slack) as server:
        server.posts = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def posts(slack):
    slack.posts.clear()
    return slack.posts


@pytest.fixture(scope="module")
def engine(start_engine, slack):
    url = f"http://127.0.0.1:{slack.server_port}"
    api = {"conn_type": "slack", "password": TOKEN, "extra": {"base_url": f"{url}/api/"}}
    return start_engine(
        {"slack_api_default": api, "hook": {"conn_type": "slackwebhook", "host": url, "password": WEBHOOK}}
    )


def test_operators(engine, posts):
    source = """
        from airflow.providers.slack.operators.slack import SlackAPIPostOperator
        from airflow.providers.slack.operators.slack_webhook import SlackWebhookOperator
        from airflow.sdk import DAG

        with DAG("posts"):
            SlackAPIPostOperator(task_id="api", channel="#data", text="Café {{ ti.task_id }}")
            SlackAPIPostOperator(task_id="refused", channel="#absent", text="Lost")
            SlackWebhookOperator(task_id="webhook", slack_webhook_conn_id="hook", message="From {{ dag.dag_id }}")
    """
    run = succeeded(engine.play("posts", source), but={"refused": "failed"})
    assert posts["Café api"] == ("/api/chat.postMessage", f"Bearer {TOKEN}", "#data")
    assert posts["From posts"] == (f"/{WEBHOOK}", None, None)
    assert "channel_not_found" in run.log("refused")


def test_notifiers_tell_of_a_failed_task_a_killed_one_and_their_run(engine, posts):
    source = """
        import os, signal
        from airflow.providers.slack.notifications.slack import send_slack_notification
        from airflow.providers.slack.notifications.slack_webhook import send_slack_webhook_notification
        from airflow.sdk import DAG, task

        of_task = send_slack_notification(channel="#alerts", text="{{ ti.task_id }} failed")
        of_run = send_slack_webhook_notification(slack_webhook_conn_id="hook", text="{{ dag.dag_id }}: {{ run_id }}")

        with DAG("alerts", default_args={"on_failure_callback": of_task}, on_failure_callback=of_run):
            task(task_id="raises")(lambda: 1 / 0)()
            task(task_id="dies")(lambda: os.kill(os.getpid(), signal.SIGKILL))()
    """
    engine.play("alerts", source, dag_run_id="monday")
    until(lambda: len(posts) == 3, lambda: f"three alerts: {posts}\n{engine.output}")
    alert = ("/api/chat.postMessage", f"Bearer {TOKEN}", "#alerts")
    assert posts == {"raises failed": alert, "dies failed": alert, "alerts: monday": (f"/{WEBHOOK}", None, None)}
