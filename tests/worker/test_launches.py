"""How launches end, what reaches their logs, and who runs their callbacks."""

import os
import pwd
import signal
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from downwind.core import errands, wire
from downwind.core.errands import RunCallback, TaskCallback
from downwind.core.messages import Ended, Errand, ErrandDone, Progress, Stop
from downwind.core.outcomes import Failed
from downwind.core.records import Error
from downwind.core.states import TaskState
from tests.worker.stand_in import dag_file, is_dead, until

ANNOUNCE = "print(f'pid={os.getpid()}')\n"
DEAF = "signal.signal(signal.SIGTERM, signal.SIG_IGN)\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\n"
DAEMON = """
import subprocess
subprocess.run(["setsid", "-f", "env", "-i", "sh", "-c", "echo pid=$$; touch started; exec sleep 300"])
while not os.path.exists("started"):
    time.sleep(0.01)
os.remove("started")
"""


def test_all_output_is_in_the_log_in_order_before_the_end_is_reported(shared, add):
    body = """
        import logging, subprocess
        print("one é")
        logging.getLogger("mine").info("two")
        print("three", file=sys.stderr)
        subprocess.run("echo four; printf 'five \\\\377\\\\n' >&2", shell=True)
        print("x" * 3_000_000)
        print("six", end="")
    """
    launch = shared.launch(add(dag_file(body)))
    shared.result(launch)
    log = shared.log(launch)
    places = [
        log.index(text) for text in ("one é", "INFO - two", "three", "four", "five \\xff", "x" * 3_000_000, "six")
    ]
    assert places == sorted(places)


def test_a_short_task_sends_its_progress_with_its_end_and_a_long_one_before(shared, add):
    path = add(dag_file(ANNOUNCE + "while not os.path.exists('proceed'):\n    time.sleep(0.01)"))
    slow = shared.launch(path)
    assert until(lambda: [one.pid for one in shared.heard(Progress, slow) if one.pid])[0] == shared.announced_pid(slow)
    (shared.home / "proceed").touch()

    def rides_along():
        quick = shared.launch(path)
        shared.result(quick)
        return not shared.heard(Progress, quick) and shared.heard(Ended, quick)[0].progress.hostname

    until(rides_along)


def test_a_secret_is_masked_in_the_log_the_rendered_fields_and_the_error(shared, add):
    shared.variables["db_password"] = "correct horse"
    path = add(
        "from airflow.sdk import DAG\nfrom airflow.operators.bash import BashOperator\n"
        "class Leaky(BashOperator):\n    def execute(self, context):\n"
        "        raise ValueError(super().execute(context) + str(len(self.env['A'])))\n"
        "with DAG('d'):\n    Leaky(task_id='t', bash_command='echo $A', env={'A': '{{ var.value.db_password }}'})\n"
    )
    launch = shared.launch(path)
    assert shared.outcome(launch).error.message == "***13"
    told = [*shared.heard(Progress, launch), shared.heard(Ended, launch)[0].progress]
    assert [each.rendered_fields["env"] for each in told if each and each.rendered_fields] == [{"A": "***"}]
    assert "horse" not in shared.log(launch) + repr(shared.heard(object, launch))


def test_a_secret_that_is_written_in_pieces_is_masked(shared, add):
    shared.variables["api_token"] = "battery staple"
    body = "for letter in Variable.get('api_token') + '!':\n    os.write(1, letter.encode())\n    time.sleep(0.002)"
    launch = shared.launch(add(dag_file(body)))
    shared.result(launch)
    assert "***!" in shared.log(launch)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "killed by SIGKILL"),
        ("import ctypes\nctypes.string_at(0)", "killed by SIGSEGV"),
        ("os._exit(3)", "exited with code 3"),
        ("os._exit(0)", "exited with code 0"),
    ],
)
def test_a_process_that_dies_fails_with_the_cause(shared, add, body, words):
    launch = shared.launch(add(dag_file(body)))
    outcome = shared.outcome(launch)
    assert words in outcome.error.message
    assert words in shared.log(launch)
    assert outcome.retryable


def test_a_timeout_that_the_task_cannot_hear_still_ends_it(shared, add):
    deafen = "pre_execute=lambda _: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM, signal.SIGTERM])"
    path = add(dag_file(ANNOUNCE + "time.sleep(300)", arguments=deafen))
    launch = shared.launch(path, timeout=timedelta(seconds=0.25))
    error = shared.outcome(launch).error
    assert error.type == "AirflowTaskTimeout"
    assert "execution_timeout of 0.25 seconds" in error.message
    assert "execution_timeout of 0.25 seconds" in shared.log(launch)
    assert is_dead(shared.announced_pid(launch))


@pytest.mark.parametrize(("setup", "is_killed"), [("", False), (DEAF, True)], ids=["heeds", "ignores"])
def test_a_stop_is_sigterm_and_then_sigkill(worker, setup, is_killed):
    worker.write("d.py", dag_file(setup + ANNOUNCE + "time.sleep(300)"))
    launch = worker.start(AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME="0.3" if is_killed else "300").launch()
    pid = worker.announced_pid(launch)
    worker.send(Stop(launch.id, "it was marked failed"))
    message = worker.outcome(launch).error.message
    assert "it was marked failed" in message
    assert ("SIGKILL" in message) == is_killed
    until(lambda: is_dead(pid))


def test_a_stop_reaches_a_launch_whose_file_is_still_loading(shared, add):
    top = "from airflow.sdk import get_parsing_context\nif get_parsing_context().dag_id:\n"
    top += f"    {ANNOUNCE}    time.sleep(300)"
    launch = shared.launch(add(dag_file(top=top)))
    pid = shared.announced_pid(launch)
    shared.send(Stop(launch.id, "cleared"))
    assert isinstance(shared.outcome(launch), Failed)
    until(lambda: is_dead(pid))


@pytest.mark.parametrize("ending", ["return 1", "os.kill(os.getpid(), signal.SIGKILL)"])
def test_a_daemon_dies_with_the_task_that_started_it(shared, add, ending):
    launch = shared.launch(add(dag_file(DAEMON + ending)))
    shared.outcome(launch)
    until(lambda: is_dead(shared.announced_pid(launch)))


def test_the_daemon_of_a_running_task_is_left_alone(shared, add):
    running = shared.launch(add(dag_file(DAEMON + "time.sleep(300)")))
    daemon = shared.announced_pid(running)
    shared.outcome(shared.launch(add(dag_file("os._exit(1)"))))
    assert not is_dead(daemon)
    shared.send(Stop(running.id, "done"))
    until(lambda: is_dead(daemon))


def test_a_fork_that_runs_on_does_not_report_for_the_task(shared, add):
    launch = shared.launch(add(dag_file("if os.fork() == 0:\n    return 'child'\nos.wait()\nreturn 'parent'")))
    assert shared.result(launch) == "parent"


def test_a_launch_starts_once_however_often_it_is_sent(shared, add):
    path = add(dag_file("print('began')"))
    launch = shared.launch(path)
    shared.send(launch)
    shared.result(launch)
    shared.send(launch)
    shared.run(path)
    assert shared.log(launch).count("began") == len(shared.heard(Ended, launch)) == 1


def test_what_is_missing_is_named(shared, add):
    path = add(dag_file())
    assert "'gone'" in shared.outcome(shared.launch(path, dag_id="gone")).error.message
    assert "gone" in shared.outcome(shared.launch(path, task_id="gone")).error.message
    assert "gone.py" in shared.outcome(shared.launch("gone.py")).error.message


def test_a_question_of_the_wrong_type_is_refused_and_the_task_goes_on(shared, add):
    body = """
        from downwind.core import asks, errors
        from downwind.sdk import channel
        try:
            channel.ask(asks.GetVariable(7))
        except errors.Invalid as error:
            return str(error)
    """
    assert "wrong type" in shared.run(add(dag_file(body)))


CALLBACK = "def note(context):\n    print(f'callback in {os.getpid()} after', repr(context['exception']))\n"


def failure_errand(launch):
    instance = replace(launch.instance, state=TaskState.FAILED, error=Error("ProcessError", "it was killed"))
    return Errand(f"after {launch.id}", launch.path, "d", TaskCallback("failure", launch.run, instance))


def fail_with_callback(shared, path):
    launch = shared.order(path)
    errand = shared.errands[launch.id] = failure_errand(launch)
    shared.send(launch)
    done = until(lambda: [each for each in shared.heard(ErrandDone) if each.id == errand.id])
    return launch, done


def test_a_callback_runs_in_the_tasks_own_process(shared, add):
    path = add(dag_file(ANNOUNCE + "raise KeyError('live')", CALLBACK, arguments="on_failure_callback=note"))
    launch, (done,) = fail_with_callback(shared, path)
    assert done.error is None
    assert f"callback in {shared.announced_pid(launch)} after KeyError('live')" in shared.log(launch)


def test_the_callback_of_a_killed_task_runs_once_in_another_process(shared, add):
    path = add(dag_file("os.kill(os.getpid(), signal.SIGKILL)", CALLBACK, arguments="on_failure_callback=note"))
    launch, (done,) = fail_with_callback(shared, path)
    assert done.error is None
    assert shared.log(launch).count("callback in") == 1


def test_a_callback_that_kills_its_process_gets_one_more_and_then_an_error(shared, add):
    top = "def note(context):\n    print('calling')\n    os._exit(9)"
    launch, (done,) = fail_with_callback(shared, add(dag_file("1 / 0", top, arguments="on_failure_callback=note")))
    assert "exited with code 9" in done.error.message
    assert shared.log(launch).count("calling\n") == 2


def test_an_errand_that_is_sent_twice_is_done_once(shared, add):
    path = add("from airflow.sdk import DAG\ndag = DAG('d', on_success_callback=lambda context: print('hooray'))")
    run = shared.order(path).run
    errand = Errand("twice", path, "d", RunCallback("success", "success", run, None))
    shared.unanswered = (ErrandDone,)
    shared.send(errand)
    shared.send(errand)
    until(lambda: [each for each in shared.heard(ErrandDone) if each.id == "twice"])
    shared.unanswered = ()
    shared.outcome(shared.launch(path))
    log = shared.settings.logs_folder / "dag_id=d" / f"run_id={run.run_id}" / "callbacks.log"
    assert log.read_text().count("hooray") == 1


def test_an_errand_may_concern_no_dag(shared):
    shared.send(Errand("lookup", "", "", errands.TestConnection("nowhere")))
    (done,) = until(lambda: [each for each in shared.heard(ErrandDone) if each.id == "lookup"])
    passed, message = wire.decode(done.result, tuple[bool, str])
    assert not passed
    assert "nowhere" in message


def test_run_as_our_own_user_changes_nothing(shared, add):
    assert shared.run(add(dag_file("return os.getuid()")), run_as_user=pwd.getpwuid(os.getuid()).pw_name) == os.getuid()


def test_run_as_a_user_who_does_not_exist_fails_before_any_code_runs(shared, add):
    launch = shared.launch(add(dag_file(top="print('executed')")), run_as_user="no such user")
    message = shared.outcome(launch).error.message
    assert "no such user" in message or "sudo" in message
    assert "executed" not in shared.log(launch)


def test_a_worker_that_is_not_root_changes_user_through_sudo(worker):
    tools = worker.home / "tools"
    tools.mkdir()
    (tools / "sitecustomize.py").write_text("import os\nos.geteuid = lambda: 54321")
    # Like the real one, it stays as the parent, and passes on only the standard descriptors.
    (tools / "sudo").write_text(
        '#!/bin/sh\n[ "$5" = etl ] || { echo "sudo: a password is required" >&2; exit 1; }\n'
        'export SUDO_OPTIONS="$1 $2 $3 $4 $5"\nshift 6\n"$@"\n'
    )
    (tools / "sudo").chmod(0o755)
    worker.variables["colour"] = "teal"
    worker.write("d.py", dag_file("return [os.environ['SUDO_OPTIONS'], Variable.get('colour')]"))
    worker.start(
        PYTHONPATH=str(tools), PATH=f"{tools}:{os.environ['PATH']}", AIRFLOW__CORE__DEFAULT_IMPERSONATION="etl"
    )
    assert worker.run() == ["-n -E -H -u etl", "teal"]
    assert "a password is required" in worker.outcome(worker.launch(run_as_user="other")).error.message


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may change user")
def test_a_root_worker_executes_the_file_and_the_task_as_the_user(worker):
    nobody = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        body = "return [LOADED_AS, list(os.getresuid()), os.getgroups(), os.environ['HOME']]"
        Path(public, "d.py").write_text(dag_file(body, "LOADED_AS = os.getuid()"))
        worker.start(AIRFLOW__CORE__DAGS_FOLDER=public, AIRFLOW__CORE__PLUGINS_FOLDER=f"{public}/plugins")
        assert worker.run()[0] == 0
        uid = nobody.pw_uid
        assert worker.run(run_as_user="nobody") == [uid, [uid] * 3, [nobody.pw_gid], nobody.pw_dir]


def test_killing_a_task_from_outside_names_the_signal(shared, add):
    launch = shared.launch(add(dag_file(ANNOUNCE + "time.sleep(300)")))
    os.kill(shared.announced_pid(launch), signal.SIGHUP)
    assert "SIGHUP" in shared.outcome(launch).error.message
