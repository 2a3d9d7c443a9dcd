import json
import subprocess
import sys

import pytest

from tests.support.waiting import until

HEAD = """
import os, pathlib, time
from datetime import timedelta
from airflow.sdk import DAG, BaseNotifier, Param, task
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import *

SOON = timedelta(seconds=0.05)
SCRATCH = pathlib.Path(os.environ["SCRATCH"])
"""


def start(engine, dag_id, *lines, **body):
    engine.add(dag_id, HEAD + f"with DAG({dag_id!r}, params={{'of_dag': 1}}):\n    " + "\n    ".join(lines))
    return engine.trigger(dag_id, **body)


def detail(run, task_id, index=-1):
    return f"{run.path}/taskInstances/{task_id}/{index}/hitlDetails"


def answer(run, task_id, *options, index=-1, **params):
    body = {"chosen_options": options, "params_input": params}
    return run.engine.request("PATCH", detail(run, task_id, index), body)


def test_answers_decide_what_runs(engine):
    run = start(
        engine,
        "asking",
        "form = {'n': Param(1, type='integer'), 'why': 'none'}",
        "HITLEntryOperator(task_id='entry', subject='For {{ dag.dag_id }}', params=form)",
        "ApprovalOperator(task_id='no', subject='Go?') >> EmptyOperator(task_id='after_no')",
        "ApprovalOperator(task_id='theirs', subject='Go?', assigned_users={'id': 'ana', 'name': 'Ana'})",
        "fork = HITLBranchOperator(task_id='fork', subject='Way?', options=['L', 'b'], options_mapping={'L': 'a'})",
        "fork >> [EmptyOperator(task_id='a'), EmptyOperator(task_id='b')]",
        "many = HITLOperator.partial(task_id='many', options=['x', 'y'], multiple=True, max_active_tis_per_dag=1)",
        "many.expand(subject=['one', 'two'])",
        conf={"why": "conf"},
    )
    for name in ("entry", "no", "theirs", "fork", "many[0]"):
        run.wait_for(name, "awaiting_input")
    assert run.states["many[1]"] == "scheduled"
    assert engine.get("/pools/default_pool")["occupied_slots"] == 0

    asked = engine.get(detail(run, "entry"))
    assert (asked["subject"], asked["options"], asked["response_received"]) == ("For asking", ["OK"], False)
    assert {name: param["value"] for name, param in asked["params"].items()} == {"n": 1, "why": "conf"}
    why = engine.get(f"{run.path}/taskInstances/after_no/why")
    assert "It asks 'Go?'" in why["sentence"] and "downwind inbox answer asking" in why["remedy"]

    assert answer(run, "entry", "Nope").status_code == 400
    assert "param n" in answer(run, "entry", "OK", n="1", why="").text
    assert answer(run, "entry", "OK", n=2).status_code == 400
    assert answer(run, "no", "Approve", "Reject").status_code == 400
    assert answer(run, "theirs", "Approve").status_code == 403
    assert answer(run, "a", "OK").status_code == 404

    assert answer(run, "entry", "OK", n=2, why="so").json()["responded_by"] == {"id": "admin", "name": "admin"}
    assert answer(run, "entry", "OK").status_code == 409
    assert answer(run, "no", "Reject").ok and answer(run, "fork", "L").ok and answer(run, "many", "x", "y", index=0).ok
    run.wait_for("many[1]", "awaiting_input")
    waiting = engine.get("/dags/~/dagRuns/~/hitlDetails", response_received=False, order_by="-subject")
    assert [one["subject"] for one in waiting["hitl_details"]] == ["two", "Go?"]
    assert engine.get(f"{run.path}/hitlDetails", responded_by_user_id="admin", limit=1)["total_entries"] == 4
    assert answer(run, "many", "y", index=1).ok
    assert [row["task"] for row in json.loads(engine.cli("inbox", "list", "asking", "-o", "json").stdout)] == ["theirs"]
    said = engine.cli("inbox", "answer", "asking", "latest", "theirs", "Approve", "--as", "ana")
    assert said.returncode == 0, said.stderr

    states = run.wait().states
    assert {name: state for name, state in states.items() if state != "success"} == dict.fromkeys(
        ("after_no", "b"), "skipped"
    )
    assert run.xcom("entry")["params_input"] == {"n": 2, "why": "so"}
    assert run.xcom("many", map_index=0)["chosen_options"] == ["x", "y"]
    assert run.xcom("theirs")["responded_by_user"]["id"] == "ana"
    assert run.tasks["entry"]["try_number"] == 1

    run.clear("no").wait_for("no", "awaiting_input")
    assert engine.get(detail(run, "no"))["chosen_options"] is None
    assert engine.get(f"{detail(run, 'no')}/tries/1")["chosen_options"] == ["Reject"]
    engine.api("PATCH", run.path, {"state": "failed"})
    assert run.states["no"] == "failed"
    assert "no longer waits" in answer(run, "no", "Approve").text


def test_timeouts(engine):
    run = start(
        engine,
        "late",
        "HITLOperator(task_id='a', subject='?', options=['x'], defaults='x', params={'n': 1}, response_timeout=SOON)",
        "HITLOperator(task_id='b', subject='?', options=['x'], execution_timeout=SOON, retries=1, retry_delay=0)",
        "ApprovalOperator(task_id='c', subject='?', defaults='Reject', fail_on_reject=True, response_timeout=SOON)",
    ).wait()
    assert run.states == {"a": "success", "b": "failed", "c": "failed"}
    taken = run.xcom("a")
    assert (taken["chosen_options"], taken["params_input"], taken["responded_by_user"]) == (["x"], {"n": 1}, None)
    assert engine.get(detail(run, "a"))["response_received"]
    assert "HITLTimeoutError" in run.log("b", 2) and "HITLRejectException" in run.log("c")
    assert answer(run, "b", "x").status_code == 409
    assert "Reject" in engine.cli("inbox", "show", "late", "latest", "c").stdout


def test_an_answer_may_come_while_the_notifiers_run(engine):
    run = start(
        engine,
        "hasty",
        "class Slow(BaseNotifier):",
        "    def notify(self, context):",
        "        link = HITLOperator.generate_link_to_ui_from_context(context=context, options=['Approve'])",
        "        (SCRATCH / 'link').write_text(link)",
        "        while not (SCRATCH / 'answered').exists(): time.sleep(0.01)",
        "ApprovalOperator(task_id='go', subject='?', notifiers=Slow())",
        dag_run_id="r",
    )
    until((engine.scratch / "link").exists, "the notifier")
    assert answer(run, "go", "Approve").ok
    (engine.scratch / "answered").touch()
    assert run.wait().state == "success"
    link = (engine.scratch / "link").read_text()
    assert link.endswith("/dags/hasty/runs/r/tasks/go/required_actions?_options=Approve&map_index=-1")


def test_a_question_outlives_the_engine(engine):
    lines = (f"ApprovalOperator(task_id='{name}', subject='?')" for name in ("before", "after"))
    run = start(engine, "lasting", *lines).wait_for("before", "awaiting_input").wait_for("after", "awaiting_input")
    engine.kill()
    assert engine.cli("inbox", "answer", "lasting", "latest", "before", "Approve").returncode == 0
    engine.start()
    assert run.wait_for("before", "success").states["after"] == "awaiting_input"
    assert answer(run, "after", "Approve").ok
    assert run.wait().state == "success"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"options": []}, "no options"),
        ({"options": ["a"], "defaults": "b"}, r"not \['b'\]"),
        ({"options": ["a", "b"], "defaults": ["a", "b"]}, "multiple=True"),
        ({"options": ["a"], "params": {"_options": 1}}, "_options"),
        ({"options": ["a"], "options_mapping": {"b": "t"}}, r"not \['b'\]"),
    ],
)
def test_unsound_questions_are_refused_at_once(arguments, words):
    from downwind.operators.human_input import HITLBranchOperator

    with pytest.raises(ValueError, match=words):
        HITLBranchOperator(task_id="t", subject="?", **arguments)


def test_nobody_is_waited_for_in_a_test_run(new_engine):
    engine = new_engine()
    timed = "HITLEntryOperator(task_id='timed', subject='?', response_timeout=timedelta(days=1))"
    tell = "print(dict(sorted((ti.task_id, str(ti.state)) for ti in dag.test().get_task_instances())))"
    source = f"with DAG('d') as dag:\n    {timed}\n    ApprovalOperator(task_id='open', subject='?')\n{tell}"
    done = subprocess.run([sys.executable, engine.write("d.py", HEAD + source)], env=engine.env, capture_output=True)
    assert b"{'open': 'failed', 'timed': 'success'}" in done.stdout, done.stderr
    assert b"Nobody can answer in a test run" in done.stdout + done.stderr
