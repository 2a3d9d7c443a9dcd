"""Prefect and Dagster, each run by the Python of its own environment, on PostgreSQL and with telemetry off."""

import contextlib
import json
import os
import subprocess
from itertools import pairwise

import requests

from benchmarks.dags.stamps import LENGTH, WIDTH
from benchmarks.playing import HERE, SLOTS, check, hop, rate, take_stamps
from tests.support.servers import free_port
from tests.support.waiting import until

CHAIN = list(pairwise(f"t{n}" for n in range(LENGTH)))
FAN_OUT = [edge for n in range(WIDTH) for edge in (("first", f"t{n}"), (f"t{n}", "last"))]


def prefect(home, database_url, program, runner):
    port = free_port()
    api = f"http://127.0.0.1:{port}/api"
    env = _environment(home) | {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": api,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": database_url.replace("postgresql:", "postgresql+asyncpg:"),
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    }
    http = requests.Session()
    http.trust_env = False

    def is_up():
        assert server.poll() is None, (home / "server.log").read_text()
        with contextlib.suppress(requests.ConnectionError):
            return http.get(f"{api}/health").ok

    def is_recorded():
        completed = {"task_runs": {"name": {"like_": "note"}, "state": {"type": {"any_": ["COMPLETED"]}}}}
        return http.post(f"{api}/task_runs/count", json=completed).json() == 2 * LENGTH + WIDTH + 2

    command = [program, "server", "start", "--host=127.0.0.1", f"--port={port}"]
    with (home / "server.log").open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as server:
        try:
            until(is_up, "Prefect's server", 300)
            _python(program, env, HERE / "rivals" / "prefect_flows.py", runner, str(SLOTS))
            until(is_recorded, "Prefect's server to hear of each task")
        finally:
            server.terminate()
    return _figures(home, ("chain", "chain_in_turn"), isolated=False)


def dagster(home, database_url, program):
    env = _environment(home) | {"DAGSTER_HOME": str(home)}
    url = database_url.replace("postgresql:", "postgresql+psycopg2:")
    instance = {"storage": {"postgres": {"postgres_url": url}}, "telemetry": {"enabled": False}}
    (home / "dagster.yaml").write_text(json.dumps(instance))
    _python(program, env, "-c", f"import dagster_jobs; dagster_jobs.main({SLOTS})")
    return _figures(home, ("chain",), isolated=True)


def _environment(home):
    home.mkdir()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT", "DAGSTER"))}
    path = os.pathsep.join(str(HERE / folder) for folder in ("rivals", "dags"))
    return inherited | {"SCRATCH": str(home), "PYTHONPATH": path, "DO_NOT_TRACK": "1"}


def _python(program, env, *arguments):
    command = [program.with_name("python"), *arguments]
    done = subprocess.run(command, env=env, cwd=env["SCRATCH"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-5000:]


def _figures(home, chains, isolated):
    def times(name, count, edges):
        return check(take_stamps(home / f"{name}.stamps"), count, edges, isolated=isolated)

    return {
        "chain": min(hop(times(name, LENGTH, CHAIN)) for name in chains),
        "fan_out": rate(times("fan_out", WIDTH + 2, FAN_OUT)),
    }
