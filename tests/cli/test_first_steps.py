"""What works before any server has been started."""

import json
import subprocess
import sys

from tests.support.dags import HEAD, noted
from tests.support.engine import DOWNWIND, clean_environment
from tests.support.waiting import until

SIMPLE = """
from airflow.sdk import DAG, task
with DAG({!r}):
    task(lambda: 1, task_id="one")()
"""


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def ids(shell):
    return [row["dag_id"] for row in shell.rows("dags", "list")]


def test_a_new_project_runs_and_passes_its_test(tmp_path):
    def type_(*words, folder=tmp_path):
        return subprocess.run(words, cwd=folder, env=clean_environment(), capture_output=True, text=True)

    assert "downwind init" in type_(DOWNWIND, "dags", "list").stderr
    assert not files_in(tmp_path)

    project = tmp_path / "my project"
    assert "cd 'my project'" in type_(DOWNWIND, "init", "my project").stdout
    assert "The total is 12" in type_(DOWNWIND, "dags", "test", "hello", folder=project).stdout
    assert files_in(project) == {".gitignore", "dags/hello.py", "tests/test_dags.py"}
    assert not (project / ".downwind").exists()
    assert "2 passed" in type_(sys.executable, "-m", "pytest", folder=project).stdout

    (project / "dags/hello.py").write_text("mine")
    assert "Kept" in type_(DOWNWIND, "init", folder=project).stdout
    assert (project / "dags/hello.py").read_text() == "mine"


def test_the_list_follows_the_folder_and_parses_only_what_changed(new_engine, database_url, idle):
    engine = idle.engine = new_engine(database_url)
    counting = 'import os, helper\nopen(os.environ["SCRATCH"] + "/parses", "a").write(".")\n'
    engine.write("helper.py", "NAME = 'first'")
    engine.write("a.py", counting + SIMPLE.replace("{!r}", "helper.NAME"))
    assert ids(idle) == ["first"]

    engine.write("b.py", SIMPLE.format("b"))
    assert ids(idle) == ids(idle) == ["b", "first"]
    assert (engine.scratch / "parses").read_text() == "."

    engine.write("helper.py", "NAME = 'other'")
    (engine.dags / "b.py").unlink()
    assert ids(idle) == ["other"]
    until(lambda: not engine.processes())


def test_files_that_crash_or_hang_harm_no_other(idle):
    idle.engine.env |= {"AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "3", "AIRFLOW__CORE__FERNET_KEY": "a" * 43 + "="}
    idle.engine.write("crash.py", "import airflow, ctypes  # dag\nctypes.string_at(0)")
    idle.engine.write("hang.py", "import airflow, time  # dag\ntime.sleep(600)")
    idle.engine.write("good.py", "import os\nassert 'AIRFLOW__CORE__FERNET_KEY' not in os.environ" + SIMPLE.format("g"))
    idle.engine.write("twin.py", SIMPLE.format("g"))
    errors = {row["filepath"]: row["error"] for row in idle.rows("dags", "list-import-errors", status=1)}
    assert errors.keys() == {"crash.py", "hang.py", "twin.py"}
    assert "SIGSEGV" in errors["crash.py"] and "dagbag_import_timeout" in errors["hang.py"]
    listing, remarks = idle.streams("dags", "list", "-o", "plain", "--columns", "dag_id,generation")
    assert listing.split() == ["dag_id", "generation", "g", "3"]
    assert "3 files failed to load" in remarks
    until(lambda: not idle.engine.processes())


def test_a_file_that_was_mended_from_outside_is_tried_again(idle):
    idle.engine.write("a.py", "from airflow.sdk import Variable\nVariable.get('needed')" + SIMPLE.format("a"))
    assert "needed" in idle("dags", "list-import-errors", status=1)
    idle("variables", "set", "needed", "1")
    assert "Every file loads" in idle("dags", "list-import-errors")


def test_a_trigger_says_what_it_waits_for_and_runs_once_there_is_a_server(idle):
    idle.engine.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "True"
    idle.engine.write("a.py", SIMPLE.format("alpha"))
    said = idle("dags", "trigger", "alpha", "-r", "mine", "-l", "2024-03-01T01:00:00.5+01:00", "-c", '{"a": 1}')
    assert "2024-03-01T00:00:00+00:00" in said and "is paused" in said and "No scheduler" in said
    assert "Did you mean 'alpha'?" in idle("dags", "unpause", "alhpa", status=1)
    assert "--yes" in idle("dags", "unpause", "^al", "--treat-dag-id-as-regex", status=1)
    assert "False" in idle("dags", "unpause", "^al", "--treat-dag-id-as-regex", input="y\n")

    assert idle.engine.start().wait_for_runs("alpha", 1)[0].state == "success"
    assert idle("dags", "state", "alpha", "2024-03-01") == 'success, {"a": 1}\n'
    events = {row["event"]: row["owner"] for row in idle.engine.get("/eventLogs", dag_id="alpha")["event_logs"]}
    user = subprocess.check_output(["id", "-un"], text=True).strip()
    assert events == {"cli_dag_trigger": user, "cli_dag_unpause": user}


def test_a_slow_parse_does_not_undo_what_was_recorded_meanwhile(idle):
    engine = idle.engine
    engine.write("a.py", HEAD + 'note("parsing", "")\nwait_for("go")\n' + SIMPLE.format("former"))
    slow = subprocess.Popen([DOWNWIND, "dags", "list", "-o", "json"], env=engine.env, stdout=subprocess.PIPE)
    until(lambda: noted(engine, "parsing"))
    engine.write("a.py", SIMPLE.format("edited"))
    engine.write("b.py", SIMPLE.format("added"))
    assert ids(idle) == ["added", "edited"]
    (engine.scratch / "go").touch()
    assert [row["dag_id"] for row in json.loads(slow.communicate()[0])] == ["added", "edited"]


def test_a_parse_that_an_older_one_overtook_is_done_again(idle):
    engine = idle.engine
    engine.write("helper.py", "NAME = 'former'")
    waiting = 'from helper import NAME\nnote("parsing", NAME)\nwait_for(NAME)\n'
    engine.write("a.py", HEAD + waiting + SIMPLE.replace("{!r}", "NAME"))
    older = subprocess.Popen([DOWNWIND, "dags", "reserialize"], env=engine.env)
    until(lambda: noted(engine, "parsing"))
    engine.write("helper.py", "NAME = 'edited'")
    newer = subprocess.Popen([DOWNWIND, "dags", "reserialize"], env=engine.env)
    until(lambda: "edited" in noted(engine, "parsing"))
    for name, command in (("former", older), ("edited", newer)):
        (engine.scratch / name).touch()
        assert command.wait() == 0
    assert ids(idle) == ["edited"]


def test_two_scripts_may_create_one_user_at_once(idle):
    program = """
import subprocess, sys
from downwind.actions import users
from downwind.cli.main import main

def be_overtaken(password, hash_password=users.hash_password):
    subprocess.run(sys.argv[1:], check=True)
    return hash_password(password)

users.hash_password = be_overtaken
sys.exit(main(sys.argv[2:]))
"""
    create = [DOWNWIND, "users", "create", "-u", "ada", "-r", "Viewer", "-p", "correct horse"]
    done = subprocess.run([sys.executable, "-c", program, *create], env=idle.engine.env, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("Added ada"), "already exists" in done.stderr) == (0, 1, True)
