"""What is settled before any database is opened: flags, settings and completion."""

import argparse
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from downwind.cli import config, main
from tests.support.engine import DOWNWIND

DOCS = Path(__file__).parents[2] / "docs"


def commands(parser, words=()):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            return [found for name, sub in action.choices.items() for found in commands(sub, (*words, name))]
    assert parser.format_help()
    return [words]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("dgas list", "Did you mean 'dags'?"),
        ("zzz", "there is no 'zzz'.\n"),
        ("dags triger a", "Did you mean 'trigger'?"),
        ("dags trigger a -c '[1]'", "write a JSON object"),
        ("dags trigger a -c '{\"a\": NaN}'", "write a JSON object"),
        ("dags trigger a -l yesterday", "'yesterday' is no date"),
        ("dags trigger a -l P1D", "'P1D' is no date"),
        ("dags list --subdir x", "--subdir is not supported"),
        ("dags list -B git", "dags-folder"),
        ("dags test a --use-executor", "--use-executor is not supported"),
        ("dags backfill a -s 2024-01-01 --mark-success", "--mark-success is not supported"),
        ("tasks clear a -t '('", "no regular expression"),
        ("tasks state a b c --map-index 99999999999999999999", "write a whole number"),
        ("scheduler -D", "-D is not supported"),
        ("webserver --ssl-cert x", "--ssl-cert is not supported"),
        ("dags", "list-import-errors"),
        ("dags list-jobs -d a --limit 3", "dags list-jobs is not supported. `downwind jobs check`"),
        ("tasks run a b c --local", "tasks run is not supported. `downwind tasks test`"),
        ("config lint", "config lint is not supported"),
        ("roles create sales", "name it in a DAG's access_control"),
        ("users export users.json", "users export is not supported"),
        ("providers hooks", "providers hooks is not supported"),
        ("kerberos -D", "kerberos is not supported"),
        ("teams create a", "one Downwind for each team"),
    ],
)
def test_bad_arguments_are_named(line, complaint, capsys):
    with pytest.raises(SystemExit) as exit:
        main.main(shlex.split(line))
    assert exit.value.code == 2
    assert complaint in capsys.readouterr().err


def test_the_page_of_settings_is_current():
    assert (DOCS / "settings.md").read_text() == config.reference() + "\n", (
        "Run: downwind config reference > docs/settings.md"
    )


def test_the_manual_has_every_command():
    manual = (DOCS / "cli.md").read_text()
    named = {word for span in re.findall(r"`([^`\n]+)`", manual) for word in span.split()}
    assert not [words for words in commands(main.build_parser()) if not named.issuperset(words)]


def test_settings_are_shown_with_their_source_and_without_secrets(idle):
    (idle.engine.home / "airflow.cfg").write_text("[core]\ndag_concurrency = 3\n[mine]\nkey = value\n")
    listed = idle("config", "list", "--include-sources")
    assert "airflow.cfg\nmax_active_tasks_per_dag = 3\n" in listed
    assert "admin_password = < hidden >" in listed
    assert idle("config", "get-value", "mine", "key") == "value\n"
    assert "Did you mean 'core parallelism'?" in idle("config", "get-value", "core", "paralelism", status=1)


def test_bash_completes_commands_flags_and_ids(idle):
    idle.engine.write("a.py", "from airflow.sdk import DAG, task\nwith DAG('alpha'): task(print, task_id='beta')()")
    idle("dags", "list")
    script = 'eval "$(downwind completion bash)"\n'
    for line in (
        "da",
        "dags trigger --wa",
        "dags trigger -r x al",
        "tasks logs alpha ''",
        "dags list -o j",
        "config l",
    ):
        script += f"COMP_WORDS=(downwind {line}); "
        script += 'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _downwind; echo "${COMPREPLY[*]}"\n'
    env = idle.engine.env | {"PATH": f"{DOWNWIND.parent}:{idle.engine.env['PATH']}"}
    answers = subprocess.check_output(["bash", "-c", script], env=env, text=True).splitlines()
    assert answers == ["dags dag-processor", "--wait", "alpha", "beta", "json", "list"]


def test_roles_are_listed_with_their_users(idle):
    idle("users", "create", "-u", "ana", "-r", "sales", "--use-random-password")
    holders = {row["name"]: row["users"] for row in idle.rows("roles", "list")}
    assert holders == {"Viewer": [], "User": [], "Op": [], "Admin": [], "sales": ["ana"]}


def test_plugins_are_listed_with_no_server(idle):
    source = "from airflow.plugins_manager import AirflowPlugin\nclass P(AirflowPlugin): name, macros = 'mine', [len]\n"
    idle.engine.write("../plugins/mine.py", source)
    assert [(row["name"], row["macros"]) for row in idle.rows("plugins")] == [("mine", ["builtins.len"])]
    idle.engine.write("../plugins/bad.py", source + "raise ValueError('no good')")
    assert "no good" in idle("plugins", status=1)
