"""Tasks run in this process by the real engine, through `dag.test()`."""

import asyncio
import os
import signal
import subprocess
import sys
import textwrap
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from downwind import DAG, BaseOperator, TaskGroup, task
from downwind.sdk import config
from downwind.sdk.context import get_current_context
from downwind.sdk.dag_run import DagRun
from downwind.sdk.exceptions import AirflowFailException, AirflowSkipException, AirflowTaskTimeout
from downwind.sdk.notifier import BaseNotifier
from downwind.sdk.task_instance import TaskInstance
from downwind.sdk.triggers import BaseTrigger, TaskSkippedEvent, TaskSuccessEvent, TriggerEvent
from downwind.sdk.variable import Variable
from downwind.sdk.xcom import BaseXCom

DAY = datetime(2024, 3, 1, tzinfo=UTC)
RETRY = {"retries": 1, "retry_delay": timedelta(0)}


pytestmark = pytest.mark.usefixtures("sdk_home")


@pytest.fixture(params=[2, 3])
def generation(request, monkeypatch):
    monkeypatch.setenv("DOWNWIND_AIRFLOW_GENERATION", str(request.param))
    config.reset()
    return request.param


def run(dag, **options):
    return {ti.task_id: ti for ti in dag.test(logical_date=DAY, **options).get_task_instances()}


def run_one(function, **arguments):
    with DAG("one", schedule=None) as dag:
        task(task_id="only", **arguments)(function)()
    return run(dag)["only"]


def raising(error):
    def function():
        raise error

    return function


@pytest.mark.parametrize(
    ("error", "state", "tries"),
    [
        (ValueError("half a pair \udc80"), "failed", 2),
        (SystemExit(3), "failed", 2),
        (AirflowFailException(), "failed", 1),
        (AirflowSkipException(), "skipped", 1),
    ],
    ids=ascii,
)
def test_how_an_exception_ends_a_task(error, state, tries):
    ti = run_one(raising(error), **RETRY)
    assert (ti.state, ti.try_number) == (state, tries)


def test_exiting_with_zero_is_a_success_only_in_generation_2(generation):
    assert run_one(lambda: sys.exit(0)).state == {2: "success", 3: "failed"}[generation]


def test_a_traceback_shows_only_the_users_frames():
    error = run_one(raising(KeyError("lost"))).record.error
    assert (error.type, error.traceback.count("File "), __file__ in error.traceback) == ("KeyError", 1, True)


class Stuck(BaseOperator):
    def __init__(self, act, seen, **kwargs):
        super().__init__(task_id="stuck", on_failure_callback=lambda context: seen(context["exception"]), **kwargs)
        self.act, self.seen = act, seen

    def execute(self, context):
        self.act()
        time.sleep(60)

    def on_kill(self):
        self.seen("killed")


def test_a_timeout_calls_on_kill_and_reaches_the_callback():
    seen = []
    with DAG("slow") as dag:
        Stuck(lambda: None, seen.append, execution_timeout=timedelta(seconds=0.3))
    assert run(dag)["stuck"].state == "failed"
    assert [seen[0], type(seen[1])] == ["killed", AirflowTaskTimeout]


def test_sigterm_calls_on_kill_and_the_process_is_left_as_it_was():
    seen, handler = [], signal.getsignal(signal.SIGTERM)
    with DAG("stopped") as dag:
        Stuck(lambda: signal.raise_signal(signal.SIGTERM), seen.append)
    assert run(dag)["stuck"].record.error.type == "AirflowTaskTerminated"
    assert seen[0] == "killed"
    assert signal.getsignal(signal.SIGTERM) == handler
    assert "AIRFLOW_CTX_DAG_ID" not in os.environ


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (None, "XComForMappingNotPushed"),
        ("abc", "UnmappableXComTypePushed"),
        ([0] * 1025, "UnmappableXComLengthPushed"),
    ],
    ids=["none", "text", "long"],
)
def test_a_value_that_cannot_be_mapped_over_fails_its_producer(value, error):
    with DAG("unmappable") as dag:
        task(task_id="each")(lambda item: item).expand(item=task(task_id="make")(lambda: value)())
    assert run(dag)["make"].record.error.type == error


@pytest.mark.parametrize(
    "value", [[1], {1: 2}, {"\udc80": 1}, {"k" * 600: 1}, {"a": object()}], ids=lambda v: ascii(v)[:9]
)
def test_outputs_that_cannot_be_kept_fail_the_task(value):
    assert run_one(lambda: value, multiple_outputs=True).state == "failed"


def test_values_pass_whole_between_tasks():
    seen = []
    outputs = {"in/a.csv": Decimal("12345678901234567890.01"), "50% ?#": "x" * 100_000}

    async def make():
        await asyncio.sleep(0)
        return outputs

    with DAG("values") as dag:
        pull = task(task_id="pull")(lambda ti: seen.append({key: ti.xcom_pull("make", key=key) for key in outputs}))
        task(make, multiple_outputs=True)() >> pull()
    run(dag)
    assert seen == [outputs]


def test_xcom_pull_follows_the_generation(generation):
    seen = {}

    def pull(ti):
        seen["anyone's"] = ti.xcom_pull(key="note")
        seen["gap"] = list(ti.xcom_pull(["silent", "note"]))
        seen["one index"] = ti.xcom_pull("mapped")
        seen["default"] = ti.xcom_pull("silent", default="none")

    with DAG("pulls", schedule=None) as dag:
        note = task(task_id="note")(lambda ti: ti.xcom_push("note", "hello") or 1)()
        mapped = task(task_id="mapped")(lambda n: n).expand(n=[7])
        [note, mapped, task(task_id="silent")(lambda: None)()] >> task(pull)()
    run(dag)
    assert seen == {
        2: {"anyone's": "hello", "gap": [1], "one index": [7], "default": "none"},
        3: {"anyone's": None, "gap": [None, 1], "one index": 7, "default": "none"},
    }[generation]  # fmt: skip


def test_a_gathered_mapping_reads_like_a_list_across_pages(monkeypatch):
    monkeypatch.setattr("downwind.sdk.xcom._PAGE", 2)
    seen = []

    def gather(items):
        seen.extend([list(items), len(items), items[3], items[-1], items[::2], items == [0, 10, 30, 40, 50]])
        with pytest.raises(IndexError):
            items[5]

    with DAG("gathered") as dag:
        task(gather)(task(task_id="each")(lambda n: None if n == 2 else n * 10).expand(n=list(range(6))))
    assert run(dag)["gather"].state == "success"
    assert seen == [[0, 10, 30, 40, 50], 5, 40, 50, [0, 30, 50], True]


class Reversing(BaseXCom):
    @staticmethod
    def serialize_value(value, *, key=None):
        return f"{key}:{value[::-1]}".encode()

    @staticmethod
    def deserialize_value(result):
        return f"read {result.value.decode()}"


def test_a_custom_backend_writes_and_reads(monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__XCOM_BACKEND", f"{__name__}.Reversing")
    seen = []
    with DAG("backend") as dag:
        task(task_id="take")(lambda text: seen.append(text))(task(task_id="make")(lambda: "abc")())
    run(dag)
    assert seen == ["read return_value:cba"]


def test_a_lazy_key_that_a_function_names_is_a_real_value(generation):
    def check(prev_end_date_success, **context):
        assert prev_end_date_success is None
        assert context["prev_start_date_success"] is None
        assert get_current_context()["prev_data_interval_end_success"] is None
        assert ("execution_date" in context, "triggering_asset_events" in context) == (generation == 2, generation == 3)
        assert os.environ[f"AIRFLOW_CTX_{'EXECUTION' if generation == 2 else 'LOGICAL'}_DATE"] == DAY.isoformat()

    assert run_one(check).record.error is None


def test_a_task_reads_runs_and_other_tasks_but_cannot_change_them():
    def look(ti, dag_run):
        assert TaskInstance.get_task_instance(ti.dag_id, ti.run_id, "group.first").state == "success"
        assert ti.get_task_states(ti.dag_id, task_group_id="group") == {ti.run_id: {"group.first": "success"}}
        assert ti.get_ti_count(ti.dag_id, states=["null"]) == ti.get_dr_count(ti.dag_id) == 1
        assert DagRun.find(dag_id=ti.dag_id, execution_date=DAY, state="running") == [dag_run]
        assert [each.task_id for each in dag_run.get_task_instances(state=["running"])] == ["look"]
        assert ti.get_previous_ti() is None
        with pytest.raises(Exception, match="REST API"):
            ti.set_state("success")

    with DAG("looking") as dag:
        with TaskGroup("group") as group:
            task(task_id="first")(lambda: None)()
        group >> task(look)() >> task(task_id="last")(lambda: None)()
    assert run(dag)["look"].record.error is None


def test_variables_are_set_read_and_deleted():
    def use():
        assert Variable.setdefault("limits", {"rows": 5}, deserialize_json=True) == {"rows": 5}
        Variable.update("limits", {"rows": 6}, serialize_json=True)
        assert get_current_context()["var"]["json"].limits == {"rows": 6}
        assert Variable.keys("lim") == ["limits"]
        assert [Variable.delete("limits"), Variable.delete("limits")] == [1, 0]

    assert run_one(use).record.error is None


def test_one_notifier_serves_many_tasks_and_a_broken_callback_stops_none():
    sent = []

    class Chat(BaseNotifier):
        template_fields = ("text",)

        def __init__(self, text):
            self.text = text

        def notify(self, context):
            sent.append(self.text)

    callbacks = [lambda context: sys.exit(1), Chat("{{ ti.task_id }} {{ ti.state }}: {{ exception }}")]
    with DAG("notifying", default_args={"on_failure_callback": callbacks}) as dag:
        for name in "ab":
            task(task_id=name)(raising(ValueError("{{ 1 + 1 }}")))()
    run(dag)
    assert sorted(sent) == ["a failed: {{ 1 + 1 }}", "b failed: {{ 1 + 1 }}"]


class Scripted(BaseTrigger):
    def __init__(self, act):
        self.act = act

    def serialize(self):
        return f"{__name__}.Scripted", {"act": self.act}

    async def run(self):
        if self.act == "fire":
            yield TriggerEvent((self.task_instance.task_id, DAY))
        elif self.act == "succeed":
            yield TaskSuccessEvent(xcoms={"return_value": "early"})
        elif self.act == "skip":
            yield TaskSkippedEvent()
        elif self.act == "exit":
            sys.exit(1)
        elif self.act == "hang":
            await asyncio.Event().wait()


class Waiting(BaseOperator):
    def execute(self, context):
        timeout = 0.05 if self.task_id == "hang" else None
        self.defer(trigger=Scripted(self.task_id), method_name="done", kwargs={"kept": {1}}, timeout=timeout)

    def done(self, context, event, kept):
        assert (event, kept) == (("fire", DAY), {1})


def test_a_mapped_task_that_its_trigger_ends_can_be_mapped_over():
    class Early(BaseOperator):
        def __init__(self, act, **kwargs):
            super().__init__(**kwargs)
            self.act = act

        def execute(self, context):
            self.defer(trigger=Scripted(self.act), method_name="execute")

    seen = []
    with DAG("ended_early") as dag:
        early = Early.partial(task_id="early").expand(act=["succeed", "succeed"])
        task(task_id="after")(lambda word: seen.append(word)).expand(word=early.output)
    run(dag)
    assert seen == ["early", "early"]


def test_each_way_that_a_trigger_ends():
    with DAG("deferring") as dag:
        for act in ("fire", "succeed", "skip", "exit", "nothing", "hang"):
            Waiting(task_id=act)
    assert {name: ti.record.error.type if ti.record.error else ti.state for name, ti in run(dag).items()} == {
        "fire": "success",
        "succeed": "success",
        "skip": "skipped",
        "exit": "TaskDeferralError",
        "nothing": "TaskDeferralError",
        "hang": "TaskDeferralTimeout",
    }


PLUGIN = """
from airflow.listeners import hookimpl
from airflow.models import BaseOperatorLink
from airflow.plugins_manager import AirflowPlugin

heard = []

def shout(text):
    return text.upper()

class Ears:
    @hookimpl
    def on_task_instance_running(self, task_instance):
        heard.append(f"running {task_instance.task_id}")

    @hookimpl
    def on_task_instance_success(self, previous_state, task_instance, session):
        heard.append(f"{task_instance.state} {task_instance.task_id}")

    @hookimpl
    def on_dag_run_success(self, dag_run, msg):
        heard.append(f"{dag_run.state} run")

class Console(BaseOperatorLink):
    name = "Console"

    def get_link(self, operator, *, ti_key):
        from airflow.models import XCom
        return f"https://console.example/{XCom.get_value(ti_key=ti_key, key='return_value')}"

class Team(AirflowPlugin):
    name = "team"
    macros = [shout]
    listeners = [Ears()]
    global_operator_extra_links = [Console()]
    appbuilder_menu_items = [{"name": "Wiki", "href": "https://wiki.example"}]
"""


def test_a_plugin_adds_macros_listeners_and_links_despite_a_broken_one(tmp_path, monkeypatch):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/broken.py").write_text("from nowhere import Plugin")
    (tmp_path / "plugins/.airflowignore").write_text("retired.py")
    (tmp_path / "plugins/retired.py").write_text(PLUGIN.replace("upper", "title"))
    (tmp_path / "plugins/team_plugin.py").write_text(PLUGIN)
    monkeypatch.setattr(sys, "path", [*sys.path])
    seen = []
    with DAG("plugged") as dag:
        first = task(task_id="a")(lambda text: text)("{{ macros.team.shout('job') }}")
        first >> task(task_id="b")(lambda ti: seen.append(ti.xcom_pull("a", key="_link_Console")))()
    run(dag)
    assert seen == ["https://console.example/JOB"]
    heard = sys.modules.pop("team_plugin").heard
    assert sorted(heard) == ["running a", "running b", "success a", "success b", "success run"]


def test_a_warm_task_that_takes_the_whole_context_asks_and_imports_nothing(generation):
    script = """
        import sys
        from datetime import UTC, datetime
        from types import SimpleNamespace
        from downwind import DAG, task
        from downwind.core.messages import Launch
        from downwind.core.records import Instance, RunRecord
        from downwind.core.states import RunType
        from downwind.sdk import channel, runner
        from downwind.compat import finder
        from downwind.worker.agent import warming

        finder.install()
        warming.prepare_for_forks()
        with DAG("warm") as dag:
            task(task_id="only")(lambda day, **context: [day])("{{ ds | upper }}")
        runner.warm(dag)
        channel.connect(SimpleNamespace(tell=lambda progress: None))
        day = datetime(2024, 3, 1, tzinfo=UTC)
        run = RunRecord(dag_id="warm", run_id="r", run_type=RunType.SCHEDULED, logical_date=day, run_after=day)
        before, outcomes = set(sys.modules), []
        runner.run_task(dag, Launch("1", "", run, Instance(task_id="only")), outcomes.append)
        print(outcomes[0].xcoms["return_value"].text, sys.modules.keys() - before)
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True)
    assert done.stdout == '["2024-03-01"] set()\n', done.stderr
