import os
import subprocess
import sys

import pytest
from cryptography.fernet import Fernet

OLD, NEW, WRONG = (Fernet.generate_key().decode() for _ in range(3))

# Dies just before or just after the given replacement of the key file. The commit lies between the two.
KILLED = """
import os, signal, sys
from downwind.cli.main import main
from downwind.store import rotation

steps, replace = iter(range(4)), rotation.replace_secret
def step():
    if next(steps) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
rotation.replace_secret = lambda *arguments: (step(), replace(*arguments), step())
main(["rotate-fernet-key"])
"""


def fill(downwind):
    downwind("variables", "set", "token", "s3cret")
    downwind("connections", "add", "db", "--conn-uri", "postgres://u:pa55@h/db?sslmode=require")


def assert_readable(downwind):
    assert downwind("variables", "get", "token") == "s3cret\n"
    assert downwind("connections", "export", "-", "--format", "env") == "db=postgres://u:pa55@h/db?sslmode=require\n"


def test_the_users_old_key_can_go_after_a_rotation(downwind, monkeypatch, database_url):
    monkeypatch.setenv("DOWNWIND_DATABASE_URL", database_url or "")
    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", OLD)
    fill(downwind)
    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", f"{NEW},{OLD}")
    assert "3 secrets" in downwind("rotate-fernet-key")
    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", NEW)
    assert_readable(downwind)


@pytest.mark.parametrize("wrong", [f"{NEW},{WRONG}", ""], ids=["wrong", "forgotten"])
def test_a_wrong_key_is_named_and_destroys_nothing(downwind, monkeypatch, wrong):
    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", OLD)
    fill(downwind)
    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", wrong)
    assert "The Variable 'token' was encrypted with another key" in downwind.refused("rotate-fernet-key")
    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", OLD)
    assert_readable(downwind)


@pytest.mark.parametrize("moment", range(4))
def test_a_killed_rotation_loses_nothing_and_can_be_run_again(downwind, moment):
    fill(downwind)
    key_file = downwind.home / ".downwind" / "fernet.key"
    first = key_file.read_text().strip()
    assert subprocess.run([sys.executable, "-c", KILLED, str(moment)], env=os.environ).returncode == -9
    assert_readable(downwind)
    downwind("rotate-fernet-key")
    assert_readable(downwind)
    [key] = key_file.read_text().split()
    assert key != first and key_file.stat().st_mode & 0o777 == 0o600


def test_a_running_downwind_needs_no_restart(new_engine):
    engine = new_engine().start()
    engine.api("POST", "/variables", {"key": "before", "value": "1"})
    assert engine.cli("rotate-fernet-key").returncode == 0
    engine.api("POST", "/variables", {"key": "after", "value": "2"})
    assert engine.get("/variables/before")["value"] == "1"
    assert engine.cli("variables", "get", "after").stdout == "2\n"
