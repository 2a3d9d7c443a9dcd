"""No container is started here. Compose resolves the file, and each service's command runs as a plain process."""

import os
import shutil
import stat
import subprocess
import sys
import zipfile

import pytest
import yaml
from cryptography.fernet import Fernet

from tests.support.engine import DOWNWIND, clean_environment

HOME = "/opt/airflow"
OURS = ("airflow-init", "api-server", "scheduler", "worker")

SIGNED = """
    import os
    from airflow.sdk import DAG, Variable, task

    with DAG("signed", is_paused_upon_creation=False):
        @task
        def first():
            from signature import sign
            print("signing")
            return sign(Variable.get("name"))

        @task
        def second(text):
            return [text, os.environ["AIRFLOW_HOME"]]

        second(first())
"""


def init(folder):
    command = [DOWNWIND, "init", "--compose", folder]
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True, check=True).stdout


def dotenv(folder):
    return dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())


@pytest.fixture(scope="module")
def config():
    """`docker compose config` in a folder."""
    program = shutil.which("docker-compose") or shutil.which("docker")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Docker Compose is not installed.")
    command = [program, *["compose"] * program.endswith("docker"), "config"]
    return lambda folder: subprocess.run(command, cwd=folder, env=clean_environment(), capture_output=True, text=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose") / "shop"
    assert "docker compose up airflow-init" in init(folder)
    return folder


@pytest.fixture(scope="module")
def services(project, config):
    resolved = config(project)
    assert (resolved.returncode, resolved.stderr) == (0, "")
    return yaml.safe_load(resolved.stdout.replace("$$", "$"))["services"]


def test_the_secrets_are_new_private_and_kept_out_of_git_and_the_worker(project, services):
    values = dotenv(project)
    assert int(values.pop("AIRFLOW_UID")) == (project / "logs").stat().st_uid != 0
    assert Fernet(values["FERNET_KEY"]) and len(set(values.values())) == 5
    assert stat.S_IMODE((project / ".env").stat().st_mode) == 0o600
    subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)
    subprocess.run(["git", "check-ignore", "--quiet", ".env"], cwd=project, check=True)

    assert [name for name, value in values.items() if value in str(services["worker"])] == ["REDIS_PASSWORD"]
    assert not set(services["worker"].get("networks", ["default"])) & set(services["postgres"]["networks"])
    commands = str([(service.get("command"), service.get("healthcheck")) for service in services.values()])
    assert not [name for name, value in values.items() if value in commands]
    assert [name for name, service in services.items() if "ports" in service] == ["api-server"]
    assert "127.0.0.1" in str(services["api-server"]["ports"])


def test_a_project_that_began_with_airflows_steps_keeps_its_key_and_has_no_default_password(tmp_path, config):
    key = Fernet.generate_key().decode()
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/old.py").write_text("from airflow import DAG\nDAG('old', schedule_interval=None)")
    (tmp_path / ".gitignore").write_text("*.csv")
    (tmp_path / "Dockerfile").write_text("FROM apache/airflow")
    assert "Dockerfile, which was there already\n  It is not for Downwind" in init(tmp_path)
    assert (tmp_path / ".gitignore").read_text().split() == ["*.csv", ".env", "logs/"]

    (tmp_path / ".env").write_text(f"AIRFLOW_UID=1234\nFERNET_KEY={key}")
    refused = config(tmp_path)
    assert refused.returncode and "run downwind init --compose" in refused.stderr
    init(tmp_path)
    worker = yaml.safe_load(config(tmp_path).stdout)["services"]["worker"]
    assert dotenv(tmp_path)["FERNET_KEY"] == key
    assert (worker["user"], worker["environment"]["DOWNWIND_AIRFLOW_GENERATION"]) == ("1234:0", "2")


def test_the_image_is_built_from_a_wheel_of_this_copy(project, tmp_path):
    [wheel] = (project / "wheels").iterdir()
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--no-index", "--no-deps", "--target", tmp_path]
    subprocess.run([*install, "--python", sys.executable, wheel], check=True)
    again = [tmp_path / "bin/downwind", "init", "--compose", tmp_path / "again"]
    subprocess.run(again, env=clean_environment() | {"PYTHONPATH": str(tmp_path)}, check=True, capture_output=True)
    assert (tmp_path / "again/wheels" / wheel.name).read_bytes() == wheel.read_bytes()
    with zipfile.ZipFile(wheel) as archive:
        assert {"downwind.pth", "_downwind_startup.py", "downwind/ui/templates/base.html"} <= set(archive.namelist())
    copied = [line.split()[-2] for line in (project / "Dockerfile").read_text().splitlines() if line.startswith("COPY")]
    allowed = (project / ".dockerignore").read_text().split()
    assert copied and all((project / name).exists() and f"!{name.rstrip('/')}" in allowed for name in copied)
