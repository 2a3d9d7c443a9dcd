"""What is parsed, when it is parsed again, and what a broken file does."""

import io
import zipfile

import pytest

from downwind.core import wire
from downwind.core.messages import Listed, Parsed, Reparse, Request
from tests.worker.stand_in import dag_file, until


def named_by(expression, top=""):
    return f"import os, time\nfrom airflow.sdk import DAG, Variable\n{top}\ndag = DAG({expression})\n"


def test_files_are_listed_and_then_parsed_as_they_come_change_and_go(worker):
    worker.write("a.py", dag_file(dag_id="a"))
    assert worker.start().defines("a.py", "a").source == dag_file(dag_id="a")
    assert [type(each.body) for each in worker.reports if isinstance(each, Request)][:2] == [Listed, Parsed]
    worker.write("team/new/b.py", dag_file(dag_id="b"))
    worker.defines("team/new/b.py", "b")
    (worker.dags / "a.py").write_text(dag_file(dag_id="c"))
    worker.defines("a.py", "c")
    (worker.dags / "a.py").unlink()
    worker.listed("team/new/b.py")
    assert len(worker.parses("team/new/b.py")) == 1


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("raise ValueError('no region')", "ValueError: no region"),
        ("import no_such_module", "No module named 'no_such_module'"),
        ("import sys; sys.exit(2)", "SystemExit: 2"),
        ("import ctypes; ctypes.string_at(0)", "killed by SIGSEGV"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("def broken(:", "SyntaxError"),
    ],
)
def test_a_broken_file_gives_the_users_own_traceback(shared, fault, words):
    shared.write("broken.py", f"from airflow import DAG\n{fault}\n")
    error = shared.parsed("broken.py", lambda parsed: fault in parsed.source).error
    assert words in error
    assert f'File "{shared.dags}/broken.py", line 2' in error
    assert fault in error
    assert "downwind/" not in error
    assert "importlib" not in error


def test_a_file_that_exits_outright_is_an_error(shared):
    shared.write("abrupt.py", "import os  # An airflow dag.\nos._exit(0)")
    assert "exited with code 0 while it loaded abrupt.py" in shared.parsed("abrupt.py").error


def test_a_file_that_hangs_times_out_where_it_hung(worker):
    worker.write("hangs.py", "import time  # An airflow dag.\ndef wait():\n    time.sleep(300)\nwait()")
    worker.write("sound.py", dag_file())
    worker.start(AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT="2").defines("sound.py", "d")
    launches = [worker.launch("hangs.py") for _ in range(2)]
    error = worker.parsed("hangs.py").error
    assert "line 3, in wait\n    time.sleep(300)" in error
    assert "more than 2 seconds ([core] dagbag_import_timeout)" in error
    assert "dagbag_import_timeout" in worker.outcome(launches[0]).error.message


def test_the_wait_for_a_process_is_no_part_of_a_files_time(worker):
    slow_start = "import sys, time\nif 'downwind.worker.agent' in sys.orig_argv:\n    time.sleep(2.3)"
    (worker.home / "sitecustomize.py").write_text(slow_start)
    worker.write("d.py", dag_file(top="time.sleep(0.8)"))
    worker.start(AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT="3", PYTHONPATH=str(worker.home))
    assert worker.parsed("d.py").error is None


def test_files_that_hang_hold_up_neither_other_files_nor_their_own_repair(worker):
    for name in "ab":
        worker.write(f"{name}.py", named_by("'never'", "time.sleep(300)"))
    worker.write("c.py", named_by("'c'"))
    worker.start(AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT="300").defines("c.py", "c")
    worker.write("a.py", named_by("'a'"))
    worker.defines("a.py", "a")


def test_an_import_error_holds_no_secret(shared):
    shared.variables["ftp_password"] = "open sesame"
    shared.write("leaky.py", named_by("'d'", "raise ValueError(Variable.get('ftp_password'))"))
    assert shared.parsed("leaky.py").error.endswith("ValueError: ***")


def test_a_changed_module_brings_a_parse_even_from_an_ignored_folder(shared):
    shared.write(".airflowignore", "common/")
    shared.write("common/names.py", "NAME = 'one'")
    shared.write("by_module.py", named_by("NAME", "from common.names import NAME"))
    shared.defines("by_module.py", "one")
    shared.write("common/names.py", "NAME = 'two'")
    shared.defines("by_module.py", "two")


def test_the_arrival_of_a_missing_module_brings_a_parse(shared):
    shared.write("early.py", named_by("NAME", "from latecomer import NAME"))
    assert "latecomer" in shared.parsed("early.py").error
    shared.write("latecomer.py", "NAME = 'here'")
    shared.defines("early.py", "here")


def test_a_changed_data_file_folder_or_flag_brings_a_parse(shared, tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "name").write_text("one")
    top = f"from pathlib import Path\nimport glob\nHERE = Path({str(tmp_path)!r})"
    shared.write("by_file.py", named_by("(HERE / 'name').read_text()", top))
    shared.write("by_folder.py", named_by("f'n{len(glob.glob(str(HERE / \"tables/*\")))}'", top))
    shared.write("by_flag.py", named_by("str((HERE / 'flag').exists())", top))
    for path, dag_id in ("by_file.py", "one"), ("by_folder.py", "n0"), ("by_flag.py", "False"):
        shared.defines(path, dag_id)
    for name in ("name", "tables/orders", "flag"):
        (tmp_path / name).write_text("two")
    for path, dag_id in ("by_file.py", "two"), ("by_folder.py", "n1"), ("by_flag.py", "True"):
        shared.defines(path, dag_id)


def test_a_changed_variable_brings_a_parse_of_the_files_that_read_it(shared):
    shared.write("by_variable.py", named_by("Variable.get('name', 'unset')"))
    shared.write("bystander.py", named_by("Variable.get('other', 'unset')"))
    shared.defines("by_variable.py", "unset")
    shared.defines("bystander.py", "unset")
    shared.variables["name"] = "given"
    shared.send(Reparse(variables=("name",)))
    shared.defines("by_variable.py", "given")
    assert len(shared.parses("bystander.py")) == 1


def test_only_files_that_read_the_clock_or_reach_outside_are_parsed_on_the_timer(worker):
    worker.write("clock.py", named_by("'clock'", "time.time()"))
    worker.write("program.py", named_by("'program'", "os.system('true')"))
    worker.write("plain.py", named_by("'plain'"))
    worker.write(
        "counter.py", named_by("'counter'", "open('n', 'a').write('x')\nopen('n').read()\nopen('n', 'a').write('y')")
    )
    worker.start(AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL="0.3")
    until(lambda: len(worker.parses("clock.py")) > 4 and len(worker.parses("program.py")) > 4)
    assert len(worker.parses("plain.py")) == len(worker.parses("counter.py")) == 1


def test_a_file_with_a_lambda_parses_to_the_same_bytes_across_a_restart(worker):
    worker.write("d.py", (
        "from airflow import DAG\nfrom airflow.operators.python import PythonOperator\n"
        "with DAG('d', tags={'a', 'b', 'c'}, default_args={'on_failure_callback': lambda context: 1}):\n"
        "    PythonOperator(task_id='t', python_callable=lambda f: f(), op_args=[lambda: 1])\n"
    ))  # fmt: skip
    worker.start().defines("d.py", "d")
    worker.send(Reparse(paths=("d.py",)))
    until(lambda: len(worker.parses("d.py")) == 2)
    worker.stop()
    worker.start()
    until(lambda: len(worker.parses("d.py")) == 3)
    assert len({wire.encode(parsed.dags) for parsed in worker.parses("d.py")}) == 1


def test_a_zip_is_parsed_and_run_with_its_own_modules(shared):
    for answer in (1, 2):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("inside.py", dag_file("return ANSWER", "from kit.sums import ANSWER", f"v{answer}"))
            archive.writestr("kit/__init__.py", "")
            archive.writestr("kit/sums.py", f"ANSWER = {answer}")
        shared.write("bundle.zip", packed.getvalue())
        assert shared.defines("bundle.zip", f"v{answer}").source.startswith("# inside.py\n")
        assert shared.run("bundle.zip", f"v{answer}") == answer


def test_a_file_saved_on_windows_is_parsed(shared):
    shared.write("windows.py", ("\ufeff# Café\n" + dag_file()).replace("\n", "\r\n").encode())
    assert shared.defines("windows.py", "d").source.startswith("# Café")


def test_swapping_a_link_above_the_folder_is_noticed_each_time(worker):
    for release in ("r1", "r2", "r3"):
        (worker.home / release / "dags").mkdir(parents=True)
        (worker.home / release / "dags/d.py").write_text(dag_file(f"return {release!r}", dag_id=release))
        (worker.home / "next").symlink_to(release)
        (worker.home / "next").replace(worker.home / "current")
        if not worker.process:
            worker.start(AIRFLOW__CORE__DAGS_FOLDER=str(worker.home / "current/dags"))
        worker.defines("d.py", release)
        assert worker.run(dag_id=release) == release


def test_a_plugin_is_loaded_before_each_file_and_a_change_to_it_brings_a_parse(worker):
    plugin = worker.home / "plugins/naming.py"
    plugin.parent.mkdir()
    plugin.write_text("import os\nfrom airflow.plugins_manager import AirflowPlugin\nos.environ['NAME'] = 'one'")
    worker.write("d.py", named_by("os.environ['NAME']"))
    worker.start().defines("d.py", "one")
    plugin.write_text("import os\nfrom airflow.plugins_manager import AirflowPlugin\nos.environ['NAME'] = 'two'")
    worker.defines("d.py", "two")


def test_a_custom_safe_mode_is_refused_by_name(worker):
    worker.start(AIRFLOW__CORE__MIGHT_CONTAIN_DAG_CALLABLE="mine.might_contain_dag")
    assert "AIRFLOW__CORE__MIGHT_CONTAIN_DAG_CALLABLE is not supported" in worker.output


def test_the_generation_is_written_when_the_first_dags_are_found(worker):
    worker.start().listed()
    assert not (worker.home / "downwind.cfg").exists()
    (worker.home / "incoming").mkdir()
    (worker.home / "incoming/old.py").write_text("from airflow import DAG\ndag = DAG('old', schedule_interval=None)")
    (worker.home / "incoming/either.py").write_text("from airflow import DAG\ndag = DAG('either', schedule=None)")
    (worker.home / "incoming").rename(worker.dags / "team")
    assert worker.parsed("team/either.py").dags[0].generation == 2
    assert "airflow_generation = 2" in (worker.home / "downwind.cfg").read_text()
    assert worker.output.count("airflow_generation = 2") == 1
