"""These tests run in the environments that `make test-providers` builds, where the official packages are installed."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from tests.support.engine import Engine
from tests.support.servers import free_port
from tests.support.waiting import until

PROGRAMS = Path(sys.executable).parent
# No client may find real credentials, ask a cloud for its instance's metadata, or report usage.
ALOOF = {
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
    "NO_GCE_CHECK": "true",
    "no_proxy": "*",
}


@pytest.fixture(scope="session", autouse=True)
def _aloof():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "SSH_"))]:
            patch.delenv(name)
        for name, value in ALOOF.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="session")
def tools():
    """Spark, dbt and the GCS emulator, in an environment apart, as an installation would have them."""
    return Path(sys.prefix).with_name("tools") / "bin"


@pytest.fixture(scope="module")
def start_engine(tmp_path_factory):
    """Starts an engine with these Connections in its database and these variables in its environment."""
    started = []

    def start(connections=None, **variables):
        started.append(engine := Engine(tmp_path_factory.mktemp("home")))
        engine.env |= variables
        engine.start()
        for conn_id, fields in (connections or {}).items():
            extra = json.dumps(fields.get("extra", {}))
            engine.api("POST", "/connections", {"connection_id": conn_id, **fields, "extra": extra})
        return engine

    yield start
    for engine in started:
        engine.kill()


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """Runs a command with a free port in place of `{port}`, and returns that port once it answers."""
    started = []

    def start(*command):
        port, log = free_port(), tmp_path_factory.mktemp("server") / "output.log"
        with log.open("w") as output:
            words = [str(word).replace("{port}", str(port)) for word in command]
            started.append(process := subprocess.Popen(words, cwd=log.parent, stdout=output, stderr=output))

        def answers():
            assert process.poll() is None, log.read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        until(answers, log.read_text)
        return port

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def moto(start_server):
    """The arguments that point boto3 at a mock of AWS."""
    port = start_server(PROGRAMS / "moto_server", "--host=127.0.0.1", "--port={port}")
    url = f"http://127.0.0.1:{port}"
    login = {"aws_access_key_id": "dummy-id", "aws_secret_access_key": "dummy-key"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL_STS", url)  # The provider ignores a Connection's endpoint for STS.
        yield {"endpoint_url": url, "region_name": "us-east-1", **login}


@pytest.fixture(scope="module")
def warehouse(postgres):
    """A new database, as its address and as the fields of a Connection."""
    url = urlsplit(postgres.new_database())
    login = {"login": url.username, "password": "dummy-password"}
    fields = {"conn_type": "postgres", "host": url.hostname, "port": url.port, "schema": url.path[1:], **login}
    return SimpleNamespace(url=url.geturl(), fields=fields)
