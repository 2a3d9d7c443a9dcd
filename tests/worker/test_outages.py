"""The scheduler goes away, the worker is killed, or the worker is asked to stop."""

import os
import random
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from textwrap import indent

import psutil
import pytest

from downwind.core.asks import GetVariable
from downwind.core.messages import Ended
from downwind.core.outcomes import LOST, NotBegun, Skipped, Succeeded
from downwind.worker.ledger import Ledger
from downwind.worker.signals import STOP_NOW
from tests.worker.stand_in import NOON, dag_file, is_dead, until

SLOW_TO_LOAD = "from airflow.sdk import get_parsing_context\nif get_parsing_context().dag_id:\n    time.sleep(300)"
WAIT = "print(f'pid={os.getpid()}')\nwhile not os.path.exists('go'):\n    time.sleep(0.01)\n"


def test_a_task_and_its_questions_outlast_the_scheduler(worker):
    worker.variables["colour"] = "teal"
    worker.write("d.py", dag_file(WAIT + "print('asking')\nreturn Variable.get('colour')"))
    launch = worker.start().launch()
    worker.announced_pid(launch)
    worker.go_away()
    (worker.home / "go").touch()
    until(lambda: "asking" in worker.log(launch))
    worker.listen()
    assert worker.result(launch) == "teal"
    first, second = worker.hellos()
    assert (second.worker_id, second.launches) == (first.worker_id, (launch.id,))
    assert len(worker.heard(GetVariable, launch)) == 1


def test_a_result_is_sent_again_until_it_is_acknowledged(worker):
    worker.write("d.py", dag_file("print('began')"))
    worker.unanswered = (Ended,)
    launch = worker.start().launch()
    worker.result(launch)
    worker.go_away()
    worker.unanswered = ()
    worker.listen()
    first, second = until(lambda: worker.heard(Ended, launch)[1:] and worker.heard(Ended, launch))
    assert first == second
    worker.run()
    worker.go_away()
    worker.listen()
    until(lambda: len(worker.hellos()) == 3)
    assert [launch.id in hello.launches for hello in worker.hellos()] == [False, True, False]
    assert worker.log(launch).count("began") == 1


def task_with_a_daemon(worker, **environment):
    body = 'import subprocess\nprint(f\'daemon={subprocess.Popen(["setsid", "sleep", "300"]).pid}\')\n' + WAIT
    worker.write("d.py", dag_file(body))
    launch = worker.start(**environment).launch()
    return worker.announced_pid(launch), int(worker.log(launch).partition("daemon=")[2].split()[0])


@pytest.mark.parametrize("fresh", ["False", "True"])
def test_tasks_die_with_their_worker(worker, fresh):
    pids = task_with_a_daemon(worker, AIRFLOW__CORE__EXECUTE_TASKS_NEW_PYTHON_INTERPRETER=fresh)
    family = [process.pid for process in worker.family()]
    worker.process.kill()
    until(lambda: all(map(is_dead, [*pids, *family])))


def test_a_new_worker_kills_what_a_dead_one_left(worker):
    task, daemon = task_with_a_daemon(worker)
    for process in worker.family():
        with suppress(psutil.NoSuchProcess):
            process.suspend()
    worker.process.kill()
    worker.process.wait()
    assert not is_dead(daemon)
    worker.start()
    until(lambda: is_dead(task) and is_dead(daemon))


def test_a_new_worker_tells_what_became_of_each_launch_of_a_dead_one(worker):
    worker.write("slow.py", dag_file(top=SLOW_TO_LOAD))
    worker.write("long.py", dag_file(WAIT))
    worker.write("d.py", dag_file("return 'done'"))
    worker.start().run()
    worker.result(worker.launch())  # By now the worker has the reply to the first.
    loading, running = worker.launch("slow.py"), worker.launch("long.py")
    worker.announced_pid(running)
    worker.unanswered = (Ended,)
    finished = worker.launch()
    worker.result(finished)
    for told in (2, 3):
        worker.process.kill()
        worker.process.wait()
        worker.start()
        until(lambda told=told: len(worker.heard(Ended, finished)) == told)
    first, *_, last = worker.hellos()
    assert (last.worker_id, last.launches) == (first.worker_id, (running.id, finished.id))
    assert worker.heard(Ended, finished)[0] == worker.heard(Ended, finished)[2]
    assert (worker.outcome(running), worker.heard(Ended, loading)) == (LOST, [])
    assert worker.log(running).count(LOST.error.message) == 1


@pytest.mark.parametrize("doubt", ["reboot", "copy", "damage"])
def test_a_ledger_that_may_lack_something_gives_its_results_but_not_its_id(tmp_path, doubt):
    path, ended = tmp_path / "ledger", Ended(Succeeded(), NOON)
    Ledger(path, "first").end("launch", ended)
    if doubt == "reboot":
        path.write_text(path.read_text().replace(Path("/proc/sys/kernel/random/boot_id").read_text().strip(), "other"))
    elif doubt == "copy":
        path = shutil.copyfile(path, tmp_path / "copy")
    else:
        path.write_bytes(path.read_bytes() + b"\0\0\n")
    heir = Ledger(path, "second")
    assert (heir.worker_id, heir.inherited) == ("second", {"launch": ended})


def test_a_ledger_stays_small_and_survives_a_line_that_was_cut_short(tmp_path):
    path = tmp_path / "ledger"
    ledger = Ledger(path, "first")
    ledger.begin("long", tmp_path / "log")
    for number in range(300):
        ledger.end(str(number), Ended(Skipped("x" * 10_000), NOON))
        ledger.settle(str(number))
    assert path.stat().st_size < 1_100_000
    path.write_bytes(path.read_bytes() + b'["_Begun","nev')
    heir = Ledger(path, "second")
    assert (heir.worker_id, list(heir.inherited)) == ("first", ["long"])


def test_a_load_that_is_killed_is_begun_again(worker):
    top = "from airflow.sdk import get_parsing_context\nif get_parsing_context().dag_id:\n" + indent(WAIT, "    ")
    worker.write("d.py", dag_file("return 'done'", top))
    launch = worker.start().launch()
    os.kill(worker.announced_pid(launch), signal.SIGKILL)
    until(lambda: worker.log(launch).count("pid=") == 2)
    (worker.home / "go").touch()
    assert worker.result(launch) == "done"


def test_a_file_that_is_caught_half_saved_is_loaded_again(worker):
    whole = dag_file("return 'done'")
    for _ in range(3):  # Each of these saves the next over itself as it is loaded.
        whole = f"import pathlib\npathlib.Path(__file__).write_text({whole!r})"
    worker.write("d.py", whole)
    worker.write(".airflowignore", "d.py")
    assert worker.start().run() == "done"


def test_waiting_for_the_scheduler_does_not_count_against_the_import_timeout(worker):
    worker.variables["colour"] = "teal"
    worker.write("d.py", dag_file("return COLOUR", "COLOUR = Variable.get('colour')"))
    worker.unanswered = (GetVariable,)
    launch = worker.start(AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT="2").launch()
    until(lambda: worker.heard(GetVariable, launch))
    worker.write("hangs.py", dag_file(top="time.sleep(300)"))
    assert "took more than 2 seconds" in worker.parsed("hangs.py").error
    worker.go_away()
    worker.unanswered = ()
    worker.listen()
    assert (worker.result(launch), worker.parsed("d.py").error) == ("teal", None)


def test_whichever_processes_are_killed_each_launch_ends_once_and_begins_at_most_once(worker):
    worker.write("plain.py", dag_file("print('began')", "import yaml"))
    worker.write("impure.py", dag_file("print('began')", "import yaml\nNOW = time.time()"))
    worker.start()
    chance, launches = random.Random(1), []
    for _ in range(30):
        launches += [worker.launch(chance.choice(["plain.py", "impure.py"])) for _ in range(5)]
        worker.outcome(launches[-3])
        family = worker.family()
        for process in chance.sample(family, min(2, len(family))):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    for launch in launches:
        succeeded = isinstance(worker.outcome(launch), Succeeded)
        assert succeeded <= worker.log(launch).count("began") <= len(worker.heard(Ended, launch)) == 1
    until(lambda: isinstance(worker.outcome(worker.launch("plain.py")), Succeeded))


def test_sigterm_lets_running_tasks_finish_and_begins_no_more(worker):
    worker.write("slow.py", dag_file(top=SLOW_TO_LOAD))
    worker.write("d.py", dag_file(WAIT + "return 'finished'"))
    loading, running = worker.start().launch("slow.py"), worker.launch()
    worker.announced_pid(running)
    family = worker.family()
    worker.terminate()
    assert worker.outcome(loading) == NotBegun()
    worker.terminate()  # As when its parent is killed while it waits.
    assert worker.outcome(worker.launch()) == NotBegun()
    (worker.home / "go").touch()
    assert worker.result(running) == "finished"
    assert worker.process.wait(30) == 0
    until(lambda: all(is_dead(process.pid) for process in family))


def test_tasks_are_stopped_when_the_grace_runs_out(worker):
    worker.write("d.py", dag_file(WAIT))
    launch = worker.start(DOWNWIND_STOP_GRACE="0.1").launch()
    worker.announced_pid(launch)
    worker.terminate()
    assert "shutting down" in worker.outcome(launch).error.message
    assert worker.process.wait(30) == 0


def test_the_grace_can_be_cut_short(worker):
    worker.write("d.py", dag_file(WAIT))
    launch = worker.start(DOWNWIND_STOP_GRACE="300").launch()
    worker.announced_pid(launch)
    worker.terminate()
    until(lambda: worker.outcome(worker.launch("none.py")) == NotBegun())
    worker.process.send_signal(STOP_NOW)
    assert "shutting down" in worker.outcome(launch).error.message
    assert worker.process.wait(30) == 0


def test_a_log_that_cannot_be_written_stops_no_task(worker):
    worker.write("d.py", dag_file("print('lost')\nreturn 'fine'"))
    worker.start(AIRFLOW__LOGGING__BASE_LOG_FOLDER=str(worker.dags / "d.py"))
    assert worker.run() == "fine"
    assert worker.output.count("cannot be written") == 1
