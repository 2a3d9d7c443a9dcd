"""Past each limit there is a refusal that names the remedy, and all goes on, under a cap on memory and CPU time."""

import json
import re
from pathlib import Path

import pytest

from downwind.core import limits
from downwind.core.errors import Invalid
from downwind.core.verdicts import MOST_INSTANCES
from downwind.sdk import spill
from downwind.settings import Settings
from tests.support.dags import HEAD
from tests.support.waiting import until

SOURCE = """
from airflow.sdk import Variable
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator

def nested(depth):
    value = 1
    for _ in range(depth):
        value = {"a": value}
    return value

def circle():
    value = []
    value.append(value)
    return value

with DAG("target", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 2)):
    EmptyOperator(task_id="a")

with DAG("excess"):
    for name, work in {
        "large_xcom": lambda: "x" * 200_000,
        "large_push": lambda ti: ti.xcom_push("k", "x" * 200_000),
        "deep_xcom": lambda: nested(201),
        "bottomless_xcom": lambda: nested(20_000),
        "circular_xcom": circle,
        "large_variable": lambda: Variable.set("k", "x" * (65 << 20)),
        "largest_xcom": lambda: "x" * 199_998,
    }.items():
        task(task_id=name)(work)()
    @task(outlets=[Asset("excess")])
    def deep_result(outlet_events=None):
        outlet_events[Asset("excess")].extra = nested(260)
    deep_result()
    deepest = task(task_id="deepest_xcom")(lambda: nested(200))()
    task(task_id="read_deepest")(lambda value: value == nested(200))(deepest)
    task(task_id="each")(lambda item: item).expand(item=task(task_id="long_map")(lambda: [0] * 1025)())
    for name, conf in {"large_conf": {"a": "x" * 100_000}, "deep_conf": nested(101)}.items():
        TriggerDagRunOperator(task_id=name, trigger_dag_id="target", conf=conf)
"""


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


@pytest.fixture(scope="module")
def run(capped):
    return capped.play("excess", HEAD + SOURCE)


@pytest.mark.parametrize(
    ("task_id", "refusal"),
    [
        ("large_xcom", "200,000 are allowed. Store the data elsewhere .* DOWNWIND_MAX_XCOM_SIZE"),
        ("large_push", "DOWNWIND_MAX_XCOM_SIZE"),
        ("deep_xcom", "nested 200 deep. Flatten it"),
        ("bottomless_xcom", "nested 200 deep. Flatten it"),
        ("circular_xcom", "does not hold itself"),
        ("large_variable", "64 MiB at once. Store the data elsewhere"),
        ("deep_result", r"ERROR - .* nested \d+ deep. Flatten"),
        ("long_map", r"raise \[core\] max_map_length"),
        ("large_conf", "100,000 are allowed. Pass the address .* DOWNWIND_MAX_REQUEST_SIZE"),
        ("deep_conf", "nested 100 deep. Flatten it"),
    ],
)
def test_a_task_fails_with_the_remedy(run, task_id, refusal):
    assert run.states[task_id] == "failed"
    assert re.search(refusal, run.log(task_id))


def test_values_at_the_limits_pass(capped, run):
    assert len(run.xcom("largest_xcom")) == 199_998
    assert (run.xcom("deepest_xcom"), run.xcom("read_deepest")) == (nested(200), True)
    assert capped.http.get(f"{capped.url}/dags/excess/runs/{run.run_id}/tasks/deepest_xcom?tab=xcoms").ok
    deep = capped.trigger("target", conf=nested(100)).wait()
    assert (deep.state, deep.record["conf"]) == ("success", nested(100))


def test_the_api_refuses_with_the_remedy(capped, run):
    dates = {"dag_id": "target", "from_date": "2024-01-01T00:00:00Z", "to_date": "2024-01-02T00:00:00Z"}
    for path, field, rest in [
        ("/dags/target/dagRuns", "conf", {"logical_date": None}),
        ("/backfills", "dag_run_conf", dates),
        (f"{run.path}/taskInstances/deep_xcom/xcomEntries", "value", {"key": "k"}),
    ]:
        large = capped.request("POST", path, rest | {field: {"a": "x" * 100_000}})
        assert (large.status_code, "DOWNWIND_MAX_REQUEST_SIZE" in large.text) == (413, True)
        deep = capped.request("POST", path, rest | {field: nested(101)})
        assert (deep.status_code, "100 deep. Flatten" in deep.text) == (422, True)


@pytest.mark.parametrize(
    ("words", "conf", "refusal"),
    [
        ("dags trigger target", {"a": "x" * 100_000}, "DOWNWIND_MAX_REQUEST_SIZE"),
        ("backfill create --dag-id target --from-date 2024-01-01 --to-date 2024-01-02", nested(101), "100 deep"),
    ],
    ids=["trigger", "backfill"],
)
def test_a_command_refuses_with_the_remedy(capped, run, words, conf, refusal):
    done = capped.cli(*words.split(), "--conf" if "trigger" in words else "--dag-run-conf", json.dumps(conf))
    assert (done.returncode, refusal in done.stderr, "Traceback" in done.stderr) == (1, True, False), done.stderr


def test_a_file_that_makes_tasks_without_end_is_stopped(capped):
    source = 'import itertools\nwith DAG("endless"):\n    for n in itertools.count(): EmptyOperator(task_id=f"t{n}")'
    capped.write("endless.py", HEAD + source)
    (error,) = until(lambda: capped.get("/importErrors")["import_errors"])
    assert re.search("may have 500 tasks. Split it.* DOWNWIND_MAX_TASKS_PER_DAG", error["stack_trace"])
    assert "DOWNWIND_MAX_TASKS_PER_DAG" in capped.cli("dags", "list-import-errors").stdout


def test_a_log_line_of_any_length_is_kept_and_is_read_in_pieces(capped):
    run = capped.play("wordy", HEAD + 'with DAG("wordy"):\n    task(task_id="a")(lambda: print("§" * (2 << 20)))()')
    events = [line["event"] for line in capped.get(f"{run.path}/taskInstances/a/logs/1")["content"]]
    printed = capped.cli("tasks", "logs", "wordy", "a").stdout.splitlines()
    assert run.log("a").count("§") == 2 << 20
    for pieces in (events, printed):
        assert "".join(pieces).count("§") == 2 << 20
        assert max(len(piece.encode()) for piece in pieces) <= 1.25 * limits.LONGEST_LOG_LINE


def test_an_xcom_that_cannot_go_to_a_file_is_pointed_to_object_storage(tmp_path, monkeypatch):
    unshared = Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_SPILL_XCOMS": "False"})
    monkeypatch.setattr(spill, "settings", lambda: unshared)
    assert spill.store(f'"{"x" * 100_000}"').file is None
    with pytest.raises(Invalid, match=r"Set \[common.io\] xcom_objectstorage_path"):
        spill.store(json.dumps('"' * (limits.LARGEST_MESSAGE // 4)))


def test_the_manual_gives_the_limits_that_hold():
    page, default = Path(__file__).parents[2].joinpath("docs/limits.md").read_text(), Settings({"DOWNWIND_HOME": "/"})
    rows = dict(re.findall(r"^\| (.+?) \| (.+?) \|", page, re.MULTILINE))
    assert rows.items() >= {
        ("Request body", f"{default.max_request_size >> 20} MiB"),
        ("A run's conf", f"{default.max_request_size >> 20} MiB of JSON, {limits.DEEPEST_CONF} deep"),
        ("XCom", f"{default.max_xcom_size >> 20} MiB of JSON, {limits.DEEPEST_XCOM} deep"),
        ("Any other value from user code", f"{limits.LARGEST_MESSAGE >> 20} MiB, {limits.DEEPEST_MESSAGE} deep"),
        ("Log line", f"{limits.LONGEST_LOG_LINE >> 20} MiB"),
        ("Tasks in a DAG", f"{default.max_tasks_per_dag:,}"),
        ("Map length", f"{default.max_map_length:,}"),
        ("Instances of a mapped task", f"{MOST_INSTANCES:,}"),
        ("Parse time", f"{default.import_timeout:g} s"),
    }
