import subprocess

import pytest

from tests.support.engine import DOWNWIND, Engine

_CAPPED = f"""#!/bin/sh
umask 0
ulimit -d {768 << 10}
ulimit -t 60
exec "{DOWNWIND}" "$@"
"""


class Capped(Engine):
    """Each of its processes has 768 MiB of memory, a minute of CPU time, and a umask that protects nothing."""

    def __init__(self, home):
        super().__init__(home)
        self.program = home / "capped"
        self.program.write_text(_CAPPED)
        self.program.chmod(0o755)
        (home / ".downwind").mkdir(0o755)  # As a mounted volume would be.
        self.env |= {"DOWNWIND_MAX_XCOM_SIZE": "200000", "DOWNWIND_MAX_REQUEST_SIZE": "100000"}
        self.env |= {"DOWNWIND_MAX_TASKS_PER_DAG": "500", "DOWNWIND_AIRFLOW_GENERATION": "3"}

    def cli(self, *words, **options):
        return subprocess.run([self.program, *words], env=self.env, capture_output=True, text=True, **options)


@pytest.fixture(scope="package")
def capped(tmp_path_factory):
    """Shared, so each test needs DAG ids of its own."""
    engine = Capped(tmp_path_factory.mktemp("home"))
    try:
        yield engine.start()
        assert "Traceback" not in engine.output, engine.output
    finally:
        engine.kill()
