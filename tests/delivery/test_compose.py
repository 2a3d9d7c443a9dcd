"""No container is started here. Compose resolves the file, and each service's command runs as a plain process."""

import os
import stat
import subprocess
import sys
import zipfile
from contextlib import ExitStack

import psycopg
import pytest
import yaml
from cryptography.fernet import Fernet

from tests.support.engine import DOWNWIND, Engine, clean_environment
from tests.support.needs import need, works
from tests.support.servers import free_port
from tests.support.waiting import until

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
    program = next((words for words in (["docker-compose"], ["docker", "compose"]) if works(*words, "version")), None)
    need(program, "Docker Compose")
    command = [*program, "config"]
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


class Host:
    """Does Docker's part. Each service gets a home with its mounts in it, and free ports stand in for host names."""

    def __init__(self, services, folder, ports):
        self.services, self.folder, self.ports = services, folder, ports
        self.processes = {}

    def _local(self, name, text):
        text = str(text).replace(HOME, str(self.folder / name)).replace("0.0.0.0", "127.0.0.1")
        for service, (theirs, ours) in self.ports.items():
            text = text.replace(f"{service}:{theirs}", f"127.0.0.1:{theirs}")
            text = str(ours) if text == str(theirs) else text
            for lead in (":", "=", "port "):
                text = text.replace(f"{lead}{theirs}", f"{lead}{ours}")
        return text.replace("\nsave", "\nbind 127.0.0.1\nsave")

    def _spawn(self, name, words):
        image = {"AIRFLOW_HOME": HOME, "HOME": HOME, "USER": "airflow"} if name in OURS else {}
        env = {key: self._local(name, value) for key, value in (image | self.services[name]["environment"]).items()}
        env["PATH"] = f"{DOWNWIND.parent}{os.pathsep}{os.environ['PATH']}"
        with (self.folder / f"{name}.log").open("a") as log:
            words = [self._local(name, word) for word in words]
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return subprocess.Popen(words, env=env, cwd=self.folder / name, **streams)

    def up(self, name):
        if name in self.processes:
            return
        service = self.services[name]
        for other, wish in service.get("depends_on", {}).items():
            self.up(other)
            if wish["condition"] == "service_healthy":
                self.wait_until_healthy(other)
            else:
                assert self.processes[other].wait() == 0, self.output()
        (self.folder / name).mkdir()
        for volume in service.get("volumes", ()) if name in OURS else ():
            source, target = volume.split(":")[:2] if isinstance(volume, str) else (volume["source"], volume["target"])
            os.symlink(source, self._local(name, target))
        self.processes[name] = self._spawn(name, service["command"]) if "command" in service else None

    def is_healthy(self, name):
        kind, *words = self.services[name]["healthcheck"]["test"]
        assert kind == "CMD"
        return self._spawn(name, words).wait() == 0

    def wait_until_healthy(self, name):
        until(lambda: self.is_healthy(name), self.output)

    def stop(self, name):
        self.processes[name].terminate()
        return self.processes[name].wait(60)

    def down(self):
        for name in reversed([name for name, process in self.processes.items() if process]):
            self.stop(name)

    def output(self):
        return "".join(f"{log.name}:\n{log.read_text()}" for log in self.folder.glob("*.log"))


def test_the_services_run_a_dag(project, services, postgres, tmp_path):
    wanted = services["postgres"]["environment"]  # The one part that is the image's doing, not a command's.
    with psycopg.connect(postgres.new_database(), autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {wanted['POSTGRES_USER']} LOGIN PASSWORD '{wanted['POSTGRES_PASSWORD']}'")
        connection.execute(f"CREATE DATABASE {wanted['POSTGRES_DB']} OWNER {wanted['POSTGRES_USER']}")
    ports = {"postgres": (5432, postgres.port), "redis": (6379, free_port()), "api-server": (8080, free_port())}
    host, engine = Host(services, tmp_path, ports), Engine(project)
    engine.url = f"http://127.0.0.1:{ports['api-server'][1]}"
    (project / "plugins/signature.py").write_text("def sign(name):\n    return f'Yours, {name}'")
    engine.write("signed.py", SIGNED)

    with ExitStack() as stack:
        stack.callback(host.down)
        for name in services:
            host.up(name)
        for name in ("scheduler", "worker"):
            host.wait_until_healthy(name)
        login = {"username": "admin", "password": dotenv(project)["ADMIN_PASSWORD"]}
        token = engine.http.post(f"{engine.url}/auth/token", json=login).json()["access_token"]
        engine.http.headers["Authorization"] = f"Bearer {token}"
        engine.api("POST", "/variables", {"key": "name", "value": "Ada"})
        engine.wait_for_dag("signed")
        run = engine.trigger("signed")
        until(lambda: run.state in ("success", "failed"), host.output)

        assert run.xcom("second") == ["Yours, Ada", str(tmp_path / "worker")]
        until(lambda: any("signing" in log.read_text() for log in (project / "logs").rglob("*.log")))
        for name in ("worker", "scheduler", "api-server"):
            assert host.stop(name) == 0, host.output()
            assert not host.is_healthy(name)
    secrets = [value for name, value in dotenv(project).items() if name != "AIRFLOW_UID"]
    assert not [text for text in (*secrets, "Traceback") if text in host.output()], host.output()
