"""Through the provider's names. Tests named `built_in` show where the official package does less."""

import asyncio
import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import tenacity
from airflow.providers.http.hooks.http import HttpHook
from airflow.providers.http.notifications.http import HttpNotifier
from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.http.sensors.http import HttpSensor

from downwind import DAG
from downwind.operators.empty import EmptyOperator
from downwind.operators.http import hook as built_in
from downwind.operators.http import operator, triggers
from downwind.sdk.exceptions import AirflowException


class Echo(BaseHTTPRequestHandler):
    """Answers with the request. `?status=404&times=2` makes a path give that status at first."""

    def answer(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.hits[url.path] += 1
        early = self.server.hits[url.path] <= int(query.get("times", 1000))
        seen = {"method": self.command, "path": url.path, "query": query, "body": body, "headers": dict(self.headers)}
        self.server.last = seen
        self.send_response(int(query.get("status", 200)) if early else 200)
        self.send_header("Location", query.get("to", ""))
        self.end_headers()
        self.wfile.write(json.dumps(seen).encode())

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    def serve():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Echo)
        server.hits = Counter()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        started.append(server)
        return server

    started = []
    yield serve
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(serve, connect):
    server = serve()
    login = {"login": "me", "password": "open sesame", "extra": {"X-Key": "k", "timeout": 30}}
    connect("http_default", conn_type="http", host="127.0.0.1", port=server.server_port, **login)
    return server


@pytest.fixture(params=[False, True], ids=["direct", "deferred"])
def deferrable(request):
    return request.param


def test_a_connection_gives_the_address_login_and_headers(server):
    seen = HttpHook("GET").run("things", {"q": "a&b"}, {"X-Own": "o"}).json()
    assert (seen["path"], seen["query"]) == ("/things", {"q": "a&b"})
    assert (
        seen["headers"].items() >= {"Authorization": "Basic bWU6b3BlbiBzZXNhbWU=", "X-Key": "k", "X-Own": "o"}.items()
    )
    assert "timeout" not in seen["headers"]
    assert HttpHook("PUT").run("/things", json={"a": 1}).json()["body"] == '{"a": 1}'
    assert HttpHook().test_connection()[0]


def test_a_bad_status_is_an_error_unless_unchecked(server):
    with pytest.raises(AirflowException, match=r"^418:"):
        HttpHook("GET").run("tea?status=418")
    assert HttpHook("GET").run("tea?status=418", extra_options={"check_response": False}).status_code == 418


def test_operator(run, server, deferrable):
    with DAG("d", default_args={"deferrable": deferrable}) as dag:
        HttpOperator(task_id="text", endpoint="{{ dag.dag_id }}", data="{{ 1 + 1 }}")
        HttpOperator(task_id="filtered", response_filter=lambda response, task: [response.status_code, task.task_id])
        HttpOperator(task_id="unchecked", response_check=lambda response: False)
        HttpOperator(task_id="refused", endpoint="no?status=403")
    result = run(dag)
    assert json.loads(result.values["text"]).items() >= {"method": "POST", "path": "/d", "body": "2"}.items()
    assert result.values["filtered"] == [200, "filtered"]
    assert result.having("failed") == {"unchecked", "refused"}
    assert "403" in result.errors["refused"]


def test_pagination(run, server, deferrable):
    def next_page(response):
        page = int(response.json()["query"].get("page", 1))
        return {"data": {"page": page + 1}} if page < 3 else None

    with DAG("d") as dag:
        # The official operator cannot carry its pages across a deferral.
        (operator.HttpOperator if deferrable else HttpOperator)(
            task_id="pages",
            method="GET",
            data={"size": 5},
            pagination_function=next_page,
            response_filter=lambda pages: [page.json()["query"] for page in pages],
            deferrable=deferrable,
        )
    assert run(dag).values["pages"] == [{"size": "5"}, {"size": "5", "page": "2"}, {"size": "5", "page": "3"}]


def test_retries(run, server, monkeypatch):
    monkeypatch.setattr(triggers, "_RETRY_SECONDS", 0)
    with DAG("d", default_args={"method": "GET"}) as dag:
        HttpOperator(
            task_id="own", endpoint="a?status=429&times=3", retry_args={"stop": tenacity.stop_after_attempt(4)}
        )
        HttpOperator(task_id="deferred", endpoint="b?status=503&times=2", deferrable=True)
    assert run(dag).having("success") == {"own", "deferred"}
    assert server.hits == {"/a": 4, "/b": 3}


def test_sensor(run, server, deferrable):
    with DAG("d", default_args={"poke_interval": 0.01, "deferrable": deferrable}) as dag:
        HttpSensor(task_id="appears", endpoint="late", request_params={"status": 404, "times": 2})
        HttpSensor(task_id="checked", endpoint="count", response_check=lambda response: server.hits["/count"] == 2)
        HttpSensor(task_id="allowed", endpoint="busy?status=409&times=1", response_error_codes_allowlist=["409"])
        HttpSensor(task_id="refused", endpoint="no?status=403")
    assert run(dag).having("failed") == {"refused"}
    assert server.hits == {"/late": 3, "/count": 2, "/busy": 2, "/no": 1}


def test_notifier(run, server):
    with DAG("d") as dag:
        EmptyOperator(task_id="t", on_success_callback=HttpNotifier(endpoint="hook", json={"id": "{{ ti.task_id }}"}))
    run(dag)
    assert json.loads(server.last["body"]) == {"id": "t"}


def test_built_in_keeps_a_connections_secrets_from_another_host(server, serve):
    def headers_after_redirect(to):
        return set(built_in.HttpHook("GET").run("moved", {"status": 302, "to": to}).json()["headers"])

    secrets = {"Authorization", "X-Key"}
    assert secrets <= headers_after_redirect("/here")
    assert not secrets & headers_after_redirect(f"http://127.0.0.1:{serve().server_port}/there")


@pytest.mark.parametrize(
    ("fields", "url"),
    [
        ({"conn_type": "http", "host": "api.invalid", "schema": "https", "port": 8}, "https://api.invalid:8/a"),
        ({"conn_type": "http", "host": "https://api.invalid/v1/", "port": 8}, "https://api.invalid:8/v1/a"),
        ({"conn_type": "https", "host": "api.invalid"}, "https://api.invalid/a"),
    ],
)
def test_built_in_addresses(connect, fields, url):
    connect("api", **fields)
    assert built_in.HttpHook(http_conn_id="api").url_from_endpoint("a") == url


async def is_final(response):
    return response.status_code == 200


def test_built_in_watcher_fires_when_its_check_passes(server, monkeypatch):
    monkeypatch.setattr(triggers, "import_string", {"checks.passes": is_final}.get)
    trigger = triggers.HttpEventTrigger("checks.passes", endpoint="feed?status=202&times=2", poll_interval=0)

    async def first_event():
        return await anext(triggers.HttpEventTrigger(**trigger.serialize()[1]).run())

    assert asyncio.run(first_event()).payload["response"]["status_code"] == 200
    assert server.hits == {"/feed": 3}
