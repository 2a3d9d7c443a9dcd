"""The scheduler goes away, the worker is killed, or the worker is asked to stop."""

import random
from contextlib import suppress

import psutil

from downwind.core.asks import GetVariable
from downwind.core.messages import Ended
from downwind.core.outcomes import NotBegun, Succeeded
from tests.worker.stand_in import dag_file, is_dead, until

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


def test_a_new_worker_kills_what_a_dead_one_left(worker):
    body = 'import subprocess\nprint(f\'daemon={subprocess.Popen(["setsid", "sleep", "300"]).pid}\')\n' + WAIT
    worker.write("d.py", dag_file(body))
    launch = worker.start().launch()
    task = worker.announced_pid(launch)
    daemon = int(worker.log(launch).partition("daemon=")[2].split()[0])
    worker.process.kill()
    worker.process.wait()
    assert not is_dead(task)
    worker.start()
    until(lambda: is_dead(task) and is_dead(daemon))
    assert len({hello.worker_id for hello in worker.hellos()}) == 2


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
    top = "from airflow.sdk import get_parsing_context\nif get_parsing_context().dag_id:\n    time.sleep(300)"
    worker.write("slow.py", dag_file(top=top))
    worker.write("d.py", dag_file(WAIT + "return 'finished'"))
    loading, running = worker.start().launch("slow.py"), worker.launch()
    worker.announced_pid(running)
    family = worker.family()
    worker.terminate()
    assert worker.outcome(loading) == NotBegun()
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


def test_a_second_sigterm_stops_tasks_at_once(worker):
    worker.write("d.py", dag_file(WAIT))
    launch = worker.start(DOWNWIND_STOP_GRACE="300").launch()
    worker.announced_pid(launch)
    worker.terminate()
    until(lambda: worker.outcome(worker.launch("none.py")) == NotBegun())
    worker.terminate()
    assert "shutting down" in worker.outcome(launch).error.message
    assert worker.process.wait(30) == 0


def test_a_log_that_cannot_be_written_stops_no_task(worker):
    worker.write("d.py", dag_file("print('lost')\nreturn 'fine'"))
    worker.start(AIRFLOW__LOGGING__BASE_LOG_FOLDER=str(worker.dags / "d.py"))
    assert worker.run() == "fine"
    assert worker.output.count("cannot be written") == 1
