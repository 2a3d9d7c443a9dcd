import os
import signal
import sys
import time
from datetime import UTC, datetime, timedelta
from types import ModuleType, SimpleNamespace

import pytest
from airflow import DAG
from airflow.api.common.trigger_dag import trigger_dag
from airflow.decorators import task
from airflow.exceptions import AirflowTaskTimeout, DagNotFound, DagRunAlreadyExists
from airflow.models import BaseOperator, Connection, DagModel, Pool
from airflow.providers.postgres.operators.postgres import PostgresOperator
from airflow.providers.sqlite.operators.sqlite import SqliteOperator
from airflow.sdk import ResumableJobMixin
from airflow.security import kerberos
from airflow.settings import Session, pod_mutation_hook
from airflow.utils import helpers
from airflow.utils.dates import date_range, days_ago
from airflow.utils.deprecation_tools import add_deprecated_classes
from airflow.utils.process_utils import patch_environ
from airflow.utils.session import provide_session
from airflow.utils.timeout import timeout

from downwind.cli.rehearsal import rehearse
from downwind.compat.adapters.arguments import accept_old

pytestmark = pytest.mark.usefixtures("home")


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


def test_helpers():
    nested = {"a": None, "b": [None, 0, {"c": None}], "d": ""}
    assert helpers.prune_dict(nested) == {"b": [0, {}], "d": ""}
    assert helpers.prune_dict(nested, "truthy") == {}
    assert helpers.merge_dicts({"a": {"x": 1}, "b": 1}, {"a": {"y": 2}, "b": 2}) == {"a": {"x": 1, "y": 2}, "b": 2}
    assert list(helpers.chunks([1, 2, 3], 2)) == [[1, 2], [3]]
    assert helpers.convert_camel_to_snake("LocalTaskJobID") == "local_task_job_id"
    assert (helpers.exactly_one("", "x"), helpers.exactly_one(1, 2), helpers.at_most_one(0, None)) == (
        True,
        False,
        True,
    )


def test_dates():
    assert days_ago(2, hour=3).timetz().isoformat() == "03:00:00+00:00"
    assert timedelta(days=2) <= datetime.now(UTC) - days_ago(2) < timedelta(days=3, minutes=1)
    assert date_range(datetime(2024, 1, 1), day(3), delta=timedelta(days=1)) == [day(1), day(2), day(3)]
    assert date_range(day(14), num=-2, delta="@weekly") == [day(7), day(14)]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: Session().query(DagModel), "`session.query` .* Use Variable, Connection.get"),
        (lambda: DagModel.get_dagmodel("d"), "`DagModel.get_dagmodel` .*/api/v2/dags"),
        (lambda: DagModel.dag_id == "d", "`DagModel.dag_id`"),
        (lambda: DagModel.dag_id.in_(["d"]), "`DagModel.dag_id`"),
        (lambda: Pool(pool="p"), "`Pool` .*/api/v2/pools"),
    ],
)
def test_the_database_refuses_on_use_and_names_the_way(use, message):
    with pytest.raises(RuntimeError, match=message):
        use()


def test_a_session_that_is_never_queried_is_harmless():
    @provide_session
    def work(value, session=None):
        session.commit()
        return value

    assert work(1) == work(1, Session()) == 1


def test_timeout_interrupts_and_gives_the_alarm_back():
    before = signal.getsignal(signal.SIGALRM)
    with pytest.raises(AirflowTaskTimeout, match="outer"), timeout(1, "outer"):
        with pytest.raises(AirflowTaskTimeout, match="inner"), timeout(0.01, "inner"):
            time.sleep(60)
        with timeout(50, "longer"):
            time.sleep(60)
    assert signal.getsignal(signal.SIGALRM) is before


def test_patch_environ_restores(monkeypatch):
    monkeypatch.setenv("KEPT", "old")
    with patch_environ({"KEPT": "new", "ADDED": "new"}):
        assert os.environ["KEPT"] == os.environ["ADDED"] == "new"
    assert (os.environ["KEPT"], os.getenv("ADDED")) == ("old", None)


def test_a_provider_can_keep_its_old_paths():
    add_deprecated_classes({"old": {"Span": "datetime.timedelta"}}, "json")
    with pytest.warns(FutureWarning, match="moved"):
        assert sys.modules.pop("json.old").Span is timedelta


def test_kinit_is_run_with_the_keytab(write, home, monkeypatch):
    kinit = write("kinit", f'#!/bin/sh\necho "$@" > {home}/arguments\nexit 3')
    kinit.chmod(0o755)
    monkeypatch.setenv("AIRFLOW__KERBEROS__KINIT_PATH", str(kinit))
    assert kerberos.renew_from_kt("me@REALM", "my.keytab", exit_on_fail=False) == 3
    assert (home / "arguments").read_text().split()[4:7] == ["-k", "-t", "my.keytab"]


def test_pods_pass_through_the_installations_policy(monkeypatch):
    local_settings = ModuleType("airflow_local_settings")
    local_settings.pod_mutation_hook = lambda pod: pod.append("seen")
    monkeypatch.setitem(sys.modules, "airflow_local_settings", local_settings)
    pod_mutation_hook(pod := [])
    assert pod == ["seen"]


class Job(ResumableJobMixin, BaseOperator):
    def submit_job(self, context):
        return "new"

    def get_job_status(self, external_id, context):
        return external_id

    def is_job_active(self, status):
        return status == "running"

    def is_job_succeeded(self, status):
        return status == "done"

    def poll_until_complete(self, external_id, context):
        return external_id

    get_job_result = poll_until_complete


@pytest.mark.parametrize(("kept", "used"), [(None, "new"), ("running", "running"), ("done", "done"), ("failed", "new")])
def test_a_resumable_job_is_submitted_only_if_none_is_alive_or_done(kept, used):
    state = {"remote_job_id": kept}
    store = SimpleNamespace(get=state.get, set=state.__setitem__)
    assert Job(task_id="j").execute_resumable({"task_state_store": store}) == used == state["remote_job_id"]


def test_two_old_arguments_that_became_one_must_agree():
    class Transfer:
        def __init__(self, conn_id="default"):
            self.conn_id = conn_id

    accept_old(Transfer, "source=conn_id target=conn_id")
    assert (Transfer().conn_id, Transfer(source="a", target="a").conn_id) == ("default", "a")
    with pytest.raises(TypeError, match="source and target cannot differ"):
        Transfer(source="a", target="b")


def test_dropped_sql_operators_run(postgres_url, home):
    with DAG("d", default_args={"postgres_conn_id": "pg"}) as dag:
        settings = {"application_name": "two words -c work_mem=1"}
        PostgresOperator(task_id="pg", sql="show application_name", runtime_parameters=settings)
        SqliteOperator(task_id="lite", sql="select {{ 6 * 7 }}", conn_id="lite")
    connections = {"pg": Connection("pg", uri=postgres_url), "lite": Connection("lite", "sqlite", host=f"{home}/a.db")}
    xcoms = rehearse(dag, connections=connections).xcoms
    assert [xcoms[name]["return_value"][0][0] for name in ("pg", "lite")] == [settings["application_name"], 42]


def test_a_task_can_trigger_a_dag(write):
    write("dags/other.py", "from airflow import DAG\ndag = DAG('other', schedule=None)")
    with DAG("d") as dag:

        @task
        def start():
            run = trigger_dag("other", "by-hand", conf='{"a": 1}', execution_date=day(1).replace(microsecond=5))
            with pytest.raises(DagRunAlreadyExists):
                trigger_dag("other", "by-hand")
            with pytest.raises(DagNotFound):
                trigger_dag("absent")
            return [run.run_id, run.conf, run.logical_date]

        start()
    assert rehearse(dag).xcoms["start"]["return_value"] == ["by-hand", {"a": 1}, day(1)]
