"""An installation with something on every page, and a client that holds a session as a browser does."""

import requests

from tests.support.dags import HEAD
from tests.support.engine import PASSWORD

HOSTILE = "<img src=x onerror=alert(1)>"

SHOP = (
    HEAD
    + f"""
from airflow.sdk import Label
HOSTILE = {HOSTILE!r}
stock = Asset("stock")

with DAG("shop", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 1), tags=[HOSTILE],
         catchup=True, doc_md=f"# Shop\\n{{HOSTILE}} [a](javascript:alert(1)) ![b](http://127.0.0.1/b.png)",
         access_control={{"Clerks": {{"can_read"}}}}):
    @task(outlets=[stock])
    def count():
        print(HOSTILE)
        return [HOSTILE, "b"]
    @task_group
    def shelves(items):
        @task
        def fill(item): ...
        return fill.expand(item=items)
    @task
    def close():
        raise KeyError(HOSTILE)
    shelves(count()) >> Label(HOSTILE) >> close() >> EmptyOperator(task_id="lock")

with DAG("stuck", schedule=[stock]):
    BashOperator(task_id="train", bash_command="true", pool="gpu")
"""
)
RUN = "/dags/shop/runs/scheduled__2024-01-01T00:00:00+00:00"
ADDRESSES = [
    *("/", "/dags", "/runs", "/inbox", "/assets", "/assets/lineage", "/assets/1"),
    *("/variables", "/connections", "/pools", "/users", "/tokens", "/audit", "/settings"),
    *(f"/dags/shop{page}" for page in ("", "/runs", "/durations", "/calendar", "/backfills", "/code", "/docs")),
    *(f"{RUN}?view={view}" for view in ("graph", "gantt")),
    *(f"{RUN}/tasks/{task}" for task in ("close", "lock?tab=details", "count?tab=xcoms", "count?tab=fields")),
    *(f"{RUN}/tasks/{task}" for task in ("group/shelves", "shelves.fill/mapped/1?open=shelves.fill&tab=history")),
]


def stock_up(engine):
    engine.write("broken.py", "from airflow.sdk import DAG\nimport no_such_module\n")
    engine.add("shop", SHOP)
    (run,) = engine.wait_for_runs("shop", 1)
    engine.api("PATCH", run.path, {"note": HOSTILE})
    engine.api("POST", "/variables", {"key": HOSTILE, "value": HOSTILE})
    return run


def add_user(engine, username, *roles):
    body = {"username": username, "password": PASSWORD, "roles": roles}
    assert engine.http.post(f"{engine.url}/auth/users", json=body).ok


class Session(requests.Session):
    def __init__(self, url, username="admin"):
        super().__init__()
        self.url, self.trust_env = url, False
        if username:
            self.login = self.post("/login", json={"username": username, "password": PASSWORD}, headers=self.csrf)
            assert self.login.ok

    @property
    def csrf(self):
        return {"X-CSRF-Token": self.cookies.get("downwind_csrf", "none")}

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **options)
