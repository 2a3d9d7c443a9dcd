import base64
import getpass
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.providers.outcomes import succeeded


@pytest.fixture(scope="module")
def engine(start_engine, start_server, tmp_path_factory):
    keys = tmp_path_factory.mktemp("keys")
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Its service would have made this.
    (keys / "config").write_text(f"""
        ListenAddress 127.0.0.1
        HostKey {keys}/host
        AuthorizedKeysFile {keys}/user.pub
        AuthenticationMethods publickey
        PidFile none
        StrictModes no
        Subsystem sftp internal-sftp
    """)
    port = start_server(shutil.which("sshd") or "/usr/sbin/sshd", "-De", "-f", keys / "config", "-p", "{port}")
    extra = {"key_file": str(keys / "user"), "host_key": (keys / "host.pub").read_text(), "look_for_keys": False}
    fields = {"host": "127.0.0.1", "port": port, "login": getpass.getuser(), "extra": extra}
    return start_engine({f"{kind}_default": {"conn_type": kind, **fields} for kind in ("ssh", "sftp")}, HOME=str(keys))


def test_commands(engine):
    source = """
        from airflow.providers.ssh.operators.ssh import SSHOperator
        from airflow.sdk import DAG

        with DAG("commands", default_args={"ssh_conn_id": "ssh_default"}):
            SSHOperator(task_id="echo", command="echo {{ dag.dag_id }} ${SSH_CLIENT%% *}")
            SSHOperator(task_id="fails", command="echo $((6 * 7)) problems >&2; exit 3")
            SSHOperator(task_id="skips", command="exit 9", skip_on_exit_code=9)
    """
    run = succeeded(engine.play("commands", source), but={"fails": "failed", "skips": "skipped"})
    assert base64.b64decode(run.xcom("echo")) == b"commands 127.0.0.1\n"
    assert "42 problems" in run.log("fails")


def test_transfers_sensors_and_the_providers_decorator(engine):
    source = """
        import os
        from airflow.providers.sftp.operators.sftp import SFTPOperator
        from airflow.providers.sftp.sensors.sftp import SFTPSensor
        from airflow.sdk import DAG, task

        SCRATCH = os.environ["SCRATCH"]
        READY, REMOTE = SCRATCH + "/ready", SCRATCH + "/remote/{{ dag.dag_id }}.txt"

        with DAG("files", default_args={"ssh_conn_id": "sftp_default", "poke_interval": 1, "remote_filepath": REMOTE}):
            @task.sftp_sensor(path=READY)
            def decorated(name):
                return f"Hello, {name}"

            (
                [SFTPSensor(task_id="deferred", path=READY, deferrable=True), decorated("{{ dag.dag_id }}")]
                >> SFTPOperator(task_id="put", local_filepath=READY, create_intermediate_dirs=True)
                >> SFTPOperator(task_id="get", operation="get", local_filepath=SCRATCH + "/back")
            )
    """
    engine.add("files", source)
    run = engine.trigger("files").wait_for("deferred", "deferred").wait_for("decorated", "running")
    (engine.scratch / "draft").write_text("café", "utf-8")
    (engine.scratch / "draft").rename(engine.scratch / "ready")
    succeeded(run)
    assert [(engine.scratch / name).read_text("utf-8") for name in ("remote/files.txt", "back")] == ["café"] * 2
    assert run.xcom("decorated")["decorator_return_value"] == "Hello, files"
