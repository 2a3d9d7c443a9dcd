"""A fork stands in for executing the file only where no task could tell the difference."""

import contextlib
import glob
import json
import os
import signal
import subprocess
import sys
from unittest.mock import Mock

import psutil
import pytest

from downwind.core.outcomes import Succeeded
from downwind.worker.footprint import Footprint
from downwind.worker.parents import MOST_RUN_PARENTS, Parents
from tests.support.needs import need
from tests.worker.stand_in import dag_file, is_dead, until

EXECUTED_IN = "import functools\nEXECUTED_IN = functools.partial(os.getpid)()  # A call that the observer cannot see.\n"


def who_executed(shared, add, top):
    """Whether each of two tasks executed the file itself."""
    path = add(dag_file("return [EXECUTED_IN, os.getpid()]", EXECUTED_IN + top))
    return [executor == task for executor, task in (shared.run(path), shared.run(path))]


PLAIN = {
    "nothing": "",
    "environment": "REGION = os.environ.get('REGION', 'north')",
    "variable": "A = Variable.get('colour', None)",
    "connection": "from airflow.sdk import Connection\ntry:\n    Connection.get('db')\nexcept Exception:\n    pass",
    "own name": "from pathlib import Path\nNAME = Path(__file__).resolve().parent.parent, Path(__file__).stem",
    "fixed dates": "import pendulum\nA = pendulum.datetime(2024, 1, 1, tz='Europe/Oslo').add(days=1)",
    "logging": "import logging, warnings\nlogging.getLogger(__name__).info('loading')\nwarnings.warn('old')",
    "imports": "import decimal, email.message, tempfile, uuid, sqlite3, requests, yaml\nA = yaml.safe_load('a: 1')",
    "clock in a function": "import datetime\ndef later():\n    return datetime.datetime.now(), time.time()",
    "operators": (
        "from airflow.operators.bash import BashOperator\nfrom airflow.sensors.filesystem import FileSensor\n"
        "from datetime import datetime\n"
        "with DAG('other', schedule='0 3 * * *', start_date=datetime(2024, 1, 1), params={'a': 1}):\n"
        "    FileSensor(task_id='a', filepath='x') >> BashOperator(task_id='b', bash_command='echo {{ ds }}')"
    ),
}

NOT_PLAIN = {
    "stored write": "Variable.set('loaded', 'yes')",
    "time": "A = time.time()",
    "datetime": "from datetime import datetime\nA = getattr(datetime, 'n' + 'ow'.lower())()",
    "pendulum": "import pendulum\nA = pendulum.yesterday()",
    "days_ago": "from airflow.utils.dates import days_ago\nA = days_ago(1)",
    "data file": "A = open(os.environ['DOWNWIND_HOME'] + '/output').read()",
    "folder": "A = os.listdir(os.path.dirname(__file__))",
    "existence": "A = os.path.exists('/no/such/flag')",
    "stat": "A = os.stat('/').st_mtime",
    "parsing context": "from airflow.sdk import get_parsing_context\nA = get_parsing_context().task_id",
    "random": "import random\nA = random.random()",
    "seed": "import random\nrandom.seed(1)",
    "generator": "import random\nA = random.Random()",
    "uuid": "import uuid\nA = uuid.uuid4()",
    "network": "import socket\nwith socket.socket(socket.AF_UNIX) as s:\n    s.connect_ex('nobody.sock')",
    "database": "import sqlite3\nsqlite3.connect(':memory:').close()",
    "program": "import subprocess\nsubprocess.run(['true'])",
    "thread": "import threading\nthreading.Thread(target=time.sleep, args=[60], daemon=True).start()",
    "descriptor": "A = os.pipe()",
    "write": "open(os.environ['DOWNWIND_HOME'] + '/written', 'w').close()",
    "kernel file": "A = open('/proc/loadavg').read()",
    "process id": "A = os.getpid()",
    "numpy draw": "import numpy\nA = numpy.random.rand()",
    "numpy clock": "import numpy\nA = numpy.datetime64('now')",
    "compiled library": "import numpy\nA = numpy.ones(3)",
}


@pytest.mark.parametrize("case", PLAIN)
def test_a_plain_load_serves_many_tasks(shared, add, case):
    assert who_executed(shared, add, PLAIN[case]) == [False, False]


@pytest.mark.parametrize("case", NOT_PLAIN)
def test_each_task_executes_any_other_file_itself(shared, add, case):
    assert who_executed(shared, add, NOT_PLAIN[case]) == [True, True]


def test_a_module_that_the_file_imports_is_observed_too(shared, add):
    shared.write("stamping.py", "import time\nNOW = time.time()")
    assert who_executed(shared, add, "import stamping") == [True, True]


def test_a_policy_that_reads_the_clock_is_observed_too(worker):
    (worker.home / "config").mkdir()
    (worker.home / "config/airflow_local_settings.py").write_text(
        "import time\ndef task_policy(task):\n    time.time()"
    )
    worker.write("d.py", dag_file("return EXECUTED_IN == os.getpid()", EXECUTED_IN))
    assert worker.start().run() is worker.run() is True


def test_tasks_that_arrive_together_execute_an_unknown_file_once_each(worker):
    top = "from airflow.sdk import get_parsing_context\nCONTEXT = get_parsing_context()\nprint('executed')"
    worker.write("d.py", dag_file("return [CONTEXT.dag_id, CONTEXT.task_id]", top))
    worker.write(".airflowignore", "d.py")  # So that no parse has gone before.
    worker.start()
    for launch in [worker.launch() for _ in range(4)]:
        assert worker.result(launch) == ["d", "t"]
        assert worker.log(launch).count("executed") == 1


def test_what_a_plain_file_prints_is_once_in_each_log_and_masked(shared, add):
    top = "from airflow.sdk.log import mask_secret\nmask_secret('swordfish')\nprint('loading swordfish', end='')"
    path = add(dag_file("print('running swordfish')", top))
    for launch in [shared.launch(path) for _ in range(3)]:
        shared.result(launch)
        assert shared.log(launch).count("loading ***") == shared.log(launch).count("running ***") == 1


def test_tasks_share_no_state(shared, add):
    body = (
        "SEEN.append(1)\nos.environ['N'] = os.environ.get('N', '') + 'x'\nreturn [SEEN, os.environ['N'], os.getpid()]"
    )
    path = add(dag_file(body, "SEEN = []"))
    results = [shared.run(path) for _ in range(3)]
    assert [result[:2] for result in results] == [[[1], "x"]] * 3
    assert len({result[2] for result in results}) == 3


def test_an_edit_to_the_file_or_its_module_reaches_the_very_next_task(shared, add):
    shared.write("tariff.py", "RATE = 1")
    path = add(dag_file("return [1, tariff.RATE]", "import tariff"))
    assert shared.run(path) == [1, 1]
    for rate in (2, 3, 4):  # The same size within the same second, which a `.pyc` does not notice.
        (shared.dags / "tariff.py").write_text(f"RATE = {rate}")
        assert shared.run(path) == [1, rate]
    shared.write(path, dag_file("return [2, tariff.RATE]", "import tariff"))
    assert shared.run(path) == [2, 4]


def test_a_change_to_a_variable_that_the_file_reads_reaches_the_very_next_task(shared, add):
    path = add(dag_file("return SEEN", "SEEN = [Variable.get(key, None) for key in ('fixed', 'moving')]"))
    for value in (None, None, "1", "1", "2", "1", None):
        shared.variables["moving"] = value
        launches = [shared.launch(path) for _ in range(2)]
        assert [shared.result(launch) for launch in launches] == [[None, value]] * 2


def test_a_variable_may_lead_a_plain_file_to_what_is_not_plain(shared, add):
    top = "NOW = Variable.get('use_clock', None) and time.time()"
    path = add(dag_file("return NOW", top))
    assert shared.run(path) is shared.run(path) is None
    shared.variables["use_clock"] = "yes"
    assert len({shared.run(path) for _ in range(4)}) == 4


def test_a_secret_that_the_file_read_is_masked_in_every_task(shared, add):
    shared.variables["shop_password"] = "swordfish"
    path = add(dag_file("print('using', SECRET)", "SECRET = Variable.get('shop_password')"))
    for launch in [shared.launch(path) for _ in range(3)]:
        shared.result(launch)
        assert "using ***" in shared.log(launch)


def test_random_numbers_differ_unless_the_file_seeds_them(shared, add):
    (shared.libraries / "dice.py").write_text("import random\nloose, loaded = random.Random(), random.Random(7)")
    body = "return [random.random(), numpy.random.rand(), dice.loose.random(), dice.loaded.random()]"
    path = add(dag_file(body, "import random, numpy.random, dice"))
    draws = zip(*(shared.run(path) for _ in range(3)), strict=True)
    assert [len(set(each)) for each in draws] == [3, 3, 3, 1]
    path = add(dag_file(body, "import random, numpy.random, dice\nrandom.seed(1)\nnumpy.random.seed(1)"))
    assert shared.run(path)[:2] == shared.run(path)[:2] == [0.13436424411240122, 0.417022004702574]


def library(shared, name, text=""):
    (shared.libraries / f"{name}.py").write_text(f"import os\nIMPORTED_IN = os.getpid()\n{text}")


def test_an_installed_package_is_imported_once_even_for_a_file_that_is_not_plain(shared, add):
    library(shared, "slow_package")
    path = add(dag_file("return [slow_package.IMPORTED_IN, os.getppid()]", "import slow_package\nNOW = time.time()"))
    first, second = shared.run(path), shared.run(path)
    assert first == second == [first[0]] * 2
    parent = psutil.Process(first[0])
    assert parent.num_threads() == 1
    assert parent.open_files() == []


@pytest.mark.parametrize(
    "change", ["os.environ['MODE'] = 'set'", "sys.path.append('/set')", "import patcher; patcher.patch()"]
)
def test_a_package_is_not_imported_ahead_of_a_change_to_its_surroundings(shared, add, change):
    library(shared, "patcher", "import sys\ndef patch():\n    sys.patched = True")
    library(
        shared, "moody", "import sys\nSAW_IT = 'MODE' in os.environ or '/set' in sys.path or hasattr(sys, 'patched')"
    )
    assert shared.run(add(dag_file("return moody.SAW_IT", "import moody"))) is False
    path = add(dag_file("return moody.SAW_IT", f"{change}\nimport moody\nassert moody.SAW_IT\nNOW = time.time()"))
    assert shared.run(path) is shared.run(path) is True


def test_a_variable_may_lead_a_file_to_prepare_for_a_package(shared, add):
    library(shared, "proxied", "PROXY = os.getenv('PROXY')")
    top = "if proxy := Variable.get('proxy', None):\n    os.environ['PROXY'] = proxy\nimport proxied"
    path = add(dag_file("return proxied.PROXY", top))
    assert shared.run(path) is None
    shared.variables["proxy"] = "gate"
    assert shared.run(path) == shared.run(path) == "gate"


@pytest.mark.parametrize(("module", "first"), [("random", 0.13436424411240122), ("numpy.random", 0.417022004702574)])
def test_a_package_that_seeds_random_numbers_does_so_for_each_task(shared, add, module, first):
    name = f"seeds_{module.replace('.', '_')}"
    library(shared, name, f"import {module} as dice\ndice.seed(1)")
    path = add(dag_file(f"return {name}.dice.random()", f"import {name}"))
    assert shared.run(path) == shared.run(path) == first


def test_an_edit_to_a_module_of_the_users_that_a_package_imports_reaches_the_next_task(shared, add):
    library(shared, "framework", "from site_settings import RATE")
    shared.write("site_settings.py", "RATE = 1")
    path = add(dag_file("return framework.RATE", "import framework\nNOW = time.time()"))
    assert shared.run(path) == 1
    shared.write("site_settings.py", "RATE = 2")
    assert shared.run(path) == shared.run(path) == 2


def test_a_package_that_notes_the_date_does_not_keep_it_past_midnight(worker):
    faketime = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    need(faketime, "libfaketime")
    (libraries := worker.home / "site-packages").mkdir()
    (libraries / "dated.py").write_text("import datetime\nTODAY = str(datetime.date.today())")
    worker.write("d.py", dag_file("return dated.TODAY", "import dated"))
    worker.write("../clock", "2040-06-10 23:59:59")
    worker.start(
        PYTHONPATH=str(libraries),
        LD_PRELOAD=faketime[0],
        FAKETIME_TIMESTAMP_FILE=str(worker.home / "clock"),
        FAKETIME_NO_CACHE="1",
        FAKETIME_DONT_FAKE_MONOTONIC="1",
        NO_FAKE_STAT="1",
    ).parsed("d.py")
    assert worker.run() == "2040-06-10"
    worker.write("../clock", "2040-06-11 00:00:00")
    assert worker.run() == "2040-06-11"


def test_a_variable_from_a_secrets_backend_is_read_by_each_task(worker):
    (libraries := worker.home / "site-packages").mkdir()
    (libraries / "vault.py").write_text("class Vault:\n    def get_variable(self, key):\n        return key")
    worker.write("d.py", dag_file("return EXECUTED_IN == os.getpid()", EXECUTED_IN + "Variable.get('colour')"))
    worker.start(PYTHONPATH=str(libraries), AIRFLOW__SECRETS__BACKEND="vault.Vault")
    assert worker.run() is worker.run() is True


def test_a_package_that_starts_a_thread_is_imported_by_each_task(shared, add):
    library(
        shared,
        "busy",
        "import threading, time\nthread = threading.Thread(target=time.sleep, args=[60], daemon=True)\nthread.start()",
    )
    path = add(dag_file("return [busy.IMPORTED_IN == os.getpid(), busy.thread.is_alive()]", "import busy"))
    assert shared.run(path) == shared.run(path) == [True, True]


def test_a_native_thread_counts_as_a_thread(shared, add):
    library(shared, "native", (
        "import ctypes\nlibc = ctypes.CDLL(None)\n"
        "libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)"
    ))  # fmt: skip
    path = add(dag_file("return len(os.listdir('/proc/self/task'))", "import native"))
    assert shared.run(path) == shared.run(path) == 2


def test_numpy_is_preloaded_and_still_computes(shared, add):
    top = EXECUTED_IN + "import numpy"
    path = add(dag_file("return [(numpy.ones((300, 300)) @ numpy.ones((300, 300))).sum().item(), EXECUTED_IN]", top))
    assert shared.run(path) == shared.run(path)


SCRIPT_FACTS = """
import asyncio, gc, resource, subprocess, threading
facts = {
    "stdin": sys.stdin.read(),
    "handlers": [str(signal.getsignal(each)) for each in (signal.SIGCHLD, signal.SIGPIPE, signal.SIGUSR2)],
    "blocked": list(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
    "wakeup": signal.set_wakeup_fd(-1),
    "collector": gc.isenabled(),
    "hooks": [sys.getprofile(), str(__import__)],
    "threads": threading.active_count(),
    "main": threading.main_thread().native_id == os.getpid(),
    "files": resource.getrlimit(resource.RLIMIT_NOFILE),
    "inherited": subprocess.run("ls /dev/fd", shell=True, close_fds=False, capture_output=True, text=True).stdout,
    "asyncio": asyncio.run(asyncio.sleep(0, "ran")),
}
"""


def test_a_task_finds_what_a_script_would(shared, add):
    script = f"import json, os, signal, sys\n{SCRIPT_FACTS}\nprint(json.dumps(facts))"
    plain = subprocess.run([sys.executable, "-c", script], input="", capture_output=True, text=True, check=True)
    path = add(dag_file(f"{SCRIPT_FACTS}\nimport json\nreturn json.dumps(facts)"))
    assert json.loads(shared.run(path)) == json.loads(plain.stdout)


def test_a_task_holds_none_of_the_descriptors_of_the_worker_or_its_parents(shared, add):
    path = add(dag_file("return sorted(os.readlink(e.path).partition(':')[0] for e in os.scandir('/proc/self/fd'))"))
    kinds = [kind for kind in shared.run(path) if not kind.startswith("/proc")]
    assert kinds == ["/dev/null", "pipe", "pipe", "socket", "socket"]


def test_threads_and_forks_of_a_task_can_all_ask_at_once(shared, add):
    shared.variables |= {f"k{number}": f"v{number}" for number in range(40)}
    body = """
        import multiprocessing, concurrent.futures
        keys = [f"k{number}" for number in range(40)]
        with concurrent.futures.ThreadPoolExecutor(8) as threads:
            by_threads = list(threads.map(read, keys))
        with multiprocessing.get_context("fork").Pool(3) as pool:
            by_forks = pool.map(read, keys)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return [by_threads, by_forks, pool.map(abs, [-1])]
    """
    path = add(dag_file(body, "def read(key):\n    return Variable.get(key)"))
    assert shared.run(path) == [[f"v{number}" for number in range(40)]] * 2 + [[1]]


def test_a_fork_of_a_task_dies_of_sigterm_however_soon_that_comes(shared, add):
    """Leaving a `multiprocessing.Pool` sends it to each process, and then waits for them."""
    body = """
        import concurrent.futures
        def fork_and_terminate():
            if (child := os.fork()) == 0:
                time.sleep(300)
            os.kill(child, signal.SIGTERM)
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with concurrent.futures.ThreadPoolExecutor() as threads:
            codes = [threads.submit(fork_and_terminate).result(), *(fork_and_terminate() for _ in range(10))]
        return [codes, list(signal.pthread_sigmask(signal.SIG_BLOCK, ()))]
    """
    assert shared.run(add(dag_file(body))) == [[-signal.SIGTERM] * 11, []]


def test_a_fork_never_calls_on_kill(shared, add):
    body = """
        from airflow.sdk import get_current_context
        get_current_context()["task"].on_kill = lambda: os._exit(7)
        ours = signal.getsignal(signal.SIGTERM)
        signal.signal(signal.SIGTERM, lambda *given: ours(*given))
        if (child := os.fork()) == 0:
            signal.raise_signal(signal.SIGTERM)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    """
    assert shared.run(add(dag_file(body))) == -signal.SIGTERM


@pytest.mark.parametrize(
    ("body", "arguments"),
    [
        ("os.register_at_fork(before=terminate)\nos.fork() or os._exit(0)", ""),
        ("type('Short', (), {'__del__': terminate})()", ""),
        ("", "on_execute_callback=terminate"),
    ],
    ids=["around a fork", "in a finalizer", "in a callback"],
)
def test_sigterm_ends_a_task_wherever_it_strikes(shared, add, body, arguments):
    top = """
        def terminate(*_):
            from airflow.sdk import get_current_context
            get_current_context()["task"].on_kill = lambda: print("cleaning up")
            signal.raise_signal(signal.SIGTERM)
    """
    launch = shared.launch(add(dag_file(f"{body}\ntime.sleep(300)", top, arguments=arguments)))
    assert shared.outcome(launch).error.type == "AirflowTaskTerminated"
    assert shared.log(launch).count("cleaning up\n") == 1


def test_a_task_ends_as_a_script_does(shared, add, tmp_path):
    body = f"""
        import threading
        global LEFT_OPEN
        LEFT_OPEN = open({str(tmp_path / "unflushed")!r}, "a")
        LEFT_OPEN.write("x")
        threading.Thread(target=lambda: (threading.main_thread().join(), time.sleep(0.05), print("the thread"))).start()
        atexit.register(print, "the task's handler")
    """
    path = add(dag_file(body, "import atexit\natexit.register(print, 'the file\\'s handler')"))
    for launch in (shared.launch(path), shared.launch(path)):
        until(lambda launch=launch: "the file's handler" in shared.log(launch))
        assert shared.log(launch).splitlines()[-3:] == ["the thread", "the task's handler", "the file's handler"]
    until(lambda: (tmp_path / "unflushed").read_text() == "xx")


def test_a_paused_task_outlives_the_retirement_of_its_parent(worker):
    worker.write("d.py", dag_file("print(f'pid={os.getpid()}')\nsignal.raise_signal(signal.SIGSTOP)\nreturn 'went on'"))
    worker.start().parsed("d.py")
    launch = worker.launch()
    task = psutil.Process(worker.announced_pid(launch))
    until(lambda: task.status() == psutil.STATUS_STOPPED)
    parent = task.ppid()
    worker.write("d.py", dag_file("return 'edited'"))
    assert worker.run() == "edited"
    task.resume()
    assert worker.result(launch) == "went on"
    until(lambda: is_dead(parent))


def test_killing_the_warm_parents_harms_no_task(worker):
    worker.write("d.py", dag_file("print(f'pid={os.getpid()}')\nwhile not os.path.exists('go'):\n    time.sleep(0.01)"))
    worker.start().parsed("d.py")
    survivor, victim = worker.launch(), worker.launch()
    tasks = worker.announced_pid(survivor), worker.announced_pid(victim)
    others = [process for process in worker.family() if process.pid not in tasks]
    for process in others:
        with contextlib.suppress(psutil.NoSuchProcess):  # A spare goes with its parent.
            process.kill()
    until(lambda: all(is_dead(process.pid) for process in others))
    os.kill(tasks[1], signal.SIGKILL)
    assert "SIGKILL" in worker.outcome(victim).error.message
    (worker.home / "go").touch()
    assert isinstance(worker.outcome(survivor), Succeeded)
    assert worker.run() is None


def test_idle_parents_and_spares_go_until_only_the_root_is_left(worker):
    worker.write("d.py", dag_file("return os.getppid()"))
    run_parent = worker.start().run()
    assert not is_dead(run_parent)
    until(lambda: len(worker.family()) == 1)
    assert is_dead(run_parent)


def test_without_forking_each_attempt_is_a_fresh_interpreter(worker):
    worker.variables["colour"] = "teal"
    worker.write(
        "d.py", dag_file("return [EXECUTED_IN == os.getpid(), os.getppid(), Variable.get('colour')]", EXECUTED_IN)
    )
    worker.start(AIRFLOW__CORE__EXECUTE_TASKS_NEW_PYTHON_INTERPRETER="True").defines("d.py", "d")
    assert worker.run() == worker.run() == [True, worker.process.pid, "teal"]
    until(lambda: not worker.family())


@pytest.mark.parametrize("generation", ["2", "3"])
def test_the_roots_drill_succeeds_without_any_code_of_the_users(tmp_path, generation):
    (tmp_path / "plugins").mkdir()
    for name in ("airflow_local_settings", "mine", "plugins/plugin"):
        (tmp_path / f"{name}.py").write_text("import os; os._exit(9)  # AirflowPlugin")
    environment = {
        "PYTHONPATH": str(tmp_path),
        "DOWNWIND_HOME": str(tmp_path),
        "DOWNWIND_AIRFLOW_GENERATION": generation,
        "AIRFLOW__CORE__XCOM_BACKEND": "mine.Backend",
        "AIRFLOW__SECRETS__BACKEND": "mine.Secrets",
        "AIRFLOW__CORE__DEFAULT_TASK_WEIGHT_RULE": "mine.Rule",
    }
    script = "from downwind.worker.agent.warming import drill; print(*(type(each).__name__ for each in drill()))"
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout == "Succeeded Succeeded Succeeded\n", done.stderr


def test_with_no_room_for_a_run_parent_only_a_file_with_several_tasks_waiting_gets_one():
    parents = Parents(Mock(), import_timeout=30, may_fork=True)
    for number in range(MOST_RUN_PARENTS):
        assert parents.may_promote(f"{number}.py")
        parents.promote(f"{number}.py", "d", Mock(), Footprint())
    assert parents.claim("d.py", otherwise=print) and not parents.may_promote("d.py")
    assert not parents.claim("d.py", otherwise=print) and parents.may_promote("d.py")
