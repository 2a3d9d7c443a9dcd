import json
import socket
import textwrap
import zipfile

import pytest

from downwind.checker import mistakes, names
from downwind.checker.syntax import Module

HEAD = """\
import os, subprocess, shlex, requests, pendulum, airflow
from datetime import datetime
from airflow import DAG
from airflow.decorators import dag, task
from airflow.models import Variable, DagModel
from airflow.hooks.base import BaseHook
from airflow.operators.bash import BashOperator
from airflow.utils.session import provide_session
"""
PLAIN = 'from airflow import DAG\ndag = DAG("{}", schedule=None)\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(textwrap.dedent(text).encode())
    return folder


def check(downwind, *words):
    said = downwind.apart("check", "--json", *words)
    report = json.loads(said.out)
    return said.status, report, {file["path"]: file for file in report["files"]}


def rules(file):
    return [(finding["rule"], finding["line"]) for finding in file["findings"]]


@pytest.mark.parametrize(
    ("source", "rule", "line"),
    [
        ("x = Variable.get('x')", "top-level-variable", 1),
        ("def f():\n    BaseHook.get_connection('c')\nf()", "top-level-variable", 2),
        ("@dag\ndef d():\n    airflow.models.Variable.get('x')", "top-level-variable", 3),
        ("def f(x=Variable.get('x')): pass", "top-level-variable", 1),
        ("rows = requests.get('u').json()", "top-level-network", 1),
        ("DAG('d', start_date=datetime.now())", "moving-start-date", 1),
        ("today = pendulum.today()\nargs = {'start_date': today.add(days=-1)}", "moving-start-date", 2),
        ("DAG('d', default_args=dict(start_date=airflow.utils.dates.days_ago(1)))", "moving-start-date", 1),
        ("c = 'rm {{ dag_run.conf.path }}'\nBashOperator(bash_command=c)", "conf-in-shell", 2),
        ("@task.bash\ndef f(dag_run):\n    return f\"rm {dag_run.conf['p']}\"", "conf-in-shell", 3),
        ("def f(**c):\n    p = c['dag_run'].conf['p']\n    os.system('rm ' + p)", "conf-in-shell", 3),
        ("@provide_session\ndef f(session):\n    session.query(DagModel).all()", "database-access", 3),
        ("def f():\n    DagModel.get_dagmodel('d')", "database-access", 2),
        ("def f():\n    from airflow.www.app import cached_app", "unsupported-name", 2),
        ("def f():\n    return airflow.models.Nothing", "unsupported-name", 2),
        ("def f():\n    from airflow.providers.zendesk.hooks.zendesk import ZendeskHook", "missing-provider", 2),
        ("from airflow.contrib.hooks.ssh_hook import SSHHook", "missing-provider", 1),
        ("@task\ndef f():\n    Variable.get('x'), requests.get('u')\nf()", None, 0),
        ("def f():\n    Variable.get('x')\nBashOperator(on_failure_callback=f, x=lambda: Variable.get('y'))", None, 0),
        ("from airflow.example_dags.libs.helper import print_stuff", None, 0),
        ("if __name__ == '__main__':\n    Variable.get('x')", None, 0),
        ("def f():\n    fetch(start_date=datetime.now(), params={'start_date': datetime.now()})", None, 0),
        ("BashOperator(bash_command='rm \"$P\"', env={'P': '{{ dag_run.conf.path }}'})", None, 0),
        ("def f(dag_run):\n    os.system('rm ' + shlex.quote(dag_run.conf['p']))", None, 0),
        ("@provide_session\ndef f(session, http_session):\n    http_session.get('u')", None, 0),
        ("try:\n    from airflow.www import app\nexcept ImportError:\n    app = None", None, 0),
        ("if TYPE_CHECKING:\n    from airflow.www import app", None, 0),
    ],
)
def test_what_the_source_shows(source, rule, line):
    module = Module((HEAD + source).encode())
    found = [
        (each.rule, each.line - HEAD.count("\n")) for each in (*names.findings(module), *mistakes.findings(module))
    ]
    assert found == ([(rule, line)] if rule else [])


def test_a_troubled_folder_is_reported_file_by_file_and_left_as_it_was(downwind, tmp_path, monkeypatch):
    monkeypatch.delenv("DOWNWIND_HOME")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as server:
        files = {
            "dags/old.py": "from airflow import DAG\nimport lib\ndag = DAG('old', schedule_interval='@daily')\n",
            "dags/new.py": "from airflow.sdk import DAG, Variable\nVariable.set('left', 'behind')\ndag = DAG('new')\n",
            "dags/twin.py": PLAIN.format("old"),
            "dags/lib.py": f"import socket\n\nsocket.socket().connect({server.getsockname()})\n",
            "dags/notes.py": "print('nothing')\n",
            "dags/.airflowignore": "drafts\n",
            "dags/drafts/broken.py": "airflow dag (",
            "dags/names.py": "from airflow.models import DAG, Nothing\nimport airflow.providers.zendesk.hooks\n",
            "dags/hangs.py": "from airflow import DAG\nwhile True: pass\n",
            "dags/exits.py": "from airflow import DAG\nimport os\nos._exit(3)\n",
            "dags/needs.py": "from airflow import DAG\n\nimport not_installed\n",
            "plugins/menu.py": "from airflow.plugins_manager import AirflowPlugin\n1 / 0\n",
        }
        project = write(tmp_path / "project", files)
        with zipfile.ZipFile(project / "dags" / "packed.zip", "w") as archive:
            archive.writestr("packed.py", PLAIN.format("packed") + "def f():\n    import airflow.www\n")
        before = sorted(tmp_path.rglob("*"))
        status, report, found = check(downwind, project, "--timeout", "3")

    assert sorted(tmp_path.rglob("*")) == before
    assert (status, report["errors"], report["warnings"], report["missing_providers"]) == (1, 8, 1, ["zendesk"])
    assert {path: (file["status"], file["generation"], rules(file)) for path, file in found.items()} == {
        "old.py": ("loads", 2, []),
        "new.py": ("loads", 3, []),
        "twin.py": ("loads", 3, [("duplicate-dag-id", None)]),
        "packed.zip": ("loads", 3, [("unsupported-name", 4)]),
        "lib.py": ("skipped", None, [("top-level-network", 3)]),
        "notes.py": ("skipped", None, []),
        "drafts": ("skipped", None, []),
        "names.py": ("fails", None, [("unsupported-name", 1), ("missing-provider", 2)]),
        "hangs.py": ("fails", None, [("load-error", 2)]),
        "exits.py": ("fails", None, [("load-error", None)]),
        "needs.py": ("fails", None, [("load-error", 3)]),
        str(project / "plugins" / "menu.py"): ("fails", None, [("load-error", None)]),
    }
    assert ".airflowignore" in found["drafts"]["why_skipped"] and "safe_mode" in found["notes.py"]["why_skipped"]
    assert "schedule_interval" in found["old.py"]["dags"][0]["generation_reason"] and found["old.py"]["seconds"] > 0


def test_warnings_fail_only_a_strict_check_and_the_homes_variables_are_read(downwind):
    source = (
        "from airflow import DAG\nfrom airflow.models import Variable\ndag = DAG(Variable.get('name'), schedule=None)\n"
    )
    write(downwind.home, {"dags/named.py": source})
    downwind("variables", "set", "name", "from_the_database")
    said = downwind.apart("check")
    assert said.status == 0 and "named.py:3: warning: top-level-variable" in said.out and "Fix: " in said.out
    status, _, found = check(downwind, "--strict")
    assert (status, found["named.py"]["dags"][0]["dag_id"]) == (1, "from_the_database")


def test_a_folder_whose_name_is_not_text_is_refused(downwind, tmp_path):
    assert "Rename the folder" in downwind.apart("check", ".", cwd=write(tmp_path / "\udce9", {"a.py": ""})).err


def test_a_missing_folder_is_an_error(downwind):
    assert "is not a folder" in downwind.refused("check", "nowhere")


def test_files_give_the_same_as_windows_saves_them(downwind, tmp_path, monkeypatch):
    monkeypatch.delenv("DOWNWIND_HOME")
    files = {
        "airflow.cfg": "[core]\n# Réglages\ndag_ignore_file_syntax = glob\ndag_discovery_safe_mode = False\n",
        "dags/.airflowignore": "brouillons été/\n# Vieux\n*_old.py\n",
        "dags/clôture.py": "# Clôture\nfrom airflow import DAG\ndag = DAG('clôture', \\\n  schedule_interval=None)\n",
        "dags/plain.py": "x = 1\n",
        "dags/a_old.py": PLAIN.format("a"),
        "dags/brouillons été/b.py": PLAIN.format("b"),
    }
    typed = {name: "\ufeff" + text.replace("\n#", "\n\n#").replace("\n", "\r\n") for name, text in files.items()}
    status, _, found = check(downwind, write(tmp_path / "Mes données (copie)", typed))
    assert status == 0
    assert {path: (file["status"], [dag["dag_id"] for dag in file["dags"]]) for path, file in found.items()} == {
        "clôture.py": ("loads", ["clôture"]),
        "plain.py": ("loads", []),
        "a_old.py": ("skipped", []),
        "brouillons été": ("skipped", []),
    }
    assert found["clôture.py"]["generation"] == 2


def test_a_packages_plugin_that_does_not_load_is_only_a_warning(downwind, tmp_path, monkeypatch):
    package = {
        "acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
        "acme-1.dist-info/entry_points.txt": "[airflow.plugins]\nacme = acme:Menu\n",
        "acme.py": "import an_absent_web_framework",
    }
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "site", package)))
    status, report, files = check(downwind, write(tmp_path / "dags", {"a.py": PLAIN.format("a")}))
    assert (status, report["warnings"], rules(files["acme:Menu"])) == (0, 1, [("load-error", None)])


def test_dates_that_may_move_are_a_warning_until_something_says_which_airflow_is_meant(downwind, tmp_path):
    daily = "import datetime\nfrom {0} import DAG\n"
    daily += 'd = DAG("{0}", schedule="@daily", start_date=datetime.datetime(2024, 1, 1))'
    files = {"old.py": daily.format("airflow"), "own.py": daily.format("downwind"), "manual.py": PLAIN.format("m")}
    folder = write(tmp_path / "team" / "dags", files)
    status, report, found = check(downwind, folder)
    assert (status, report["warnings"], rules(found["old.py"])) == (0, 1, [("unsettled-generation", None)])

    write(folder.parent, {"Dockerfile": "FROM apache/airflow:2.10.5"})
    _, report, found = check(downwind, folder)
    assert (report["warnings"], found["old.py"]["generation"]) == (0, 2)
    assert report["default_generation_reason"].endswith("Dockerfile pins Airflow 2")

    write(
        folder, {"new.py": "from airflow.sdk import DAG", "older.py": "from airflow.utils.dates import days_ago # dag"}
    )
    assert check(downwind, folder)[1]["default_generation_reason"] is None


def test_a_module_beside_the_dags_folder_needs_the_home_on_the_path(downwind, tmp_path):
    files = {"include/shared.py": "", "dags/a.py": "import include.shared\n" + PLAIN.format("a")}
    project = write(tmp_path / "project", files | {"dags/b.py": "import elsewhere\n" + PLAIN.format("b")})
    *_, reports = check(downwind, project)
    assert reports["a.py"]["findings"][0]["fix"].endswith(f"export PYTHONPATH={project}")
    assert reports["b.py"]["findings"][0]["fix"].startswith("Install the package")
