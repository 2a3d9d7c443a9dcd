"""Airflow 3, with its sleeps and its repeated parsing taken out of the way."""

import contextlib
import json
import os

import psutil

from tests.support.engine import PASSWORD, Engine

TUNING = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.02",
    "AIRFLOW__SCHEDULER__MAX_TIS_PER_QUERY": "0",
    "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
    "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "3600",
    "AIRFLOW__CORE__LAZY_LOAD_PLUGINS": "False",
}
STANDARD = ("standard.decorators.python", "standard.operators.python")


class Airflow(Engine):
    def __init__(self, home, database_url, program, preload=()):
        """A plugin imports the providers' modules in `preload`, so that forked tasks find them loaded."""
        super().__init__(home)
        self.program = program
        (home / "plugins").mkdir()
        imports = (f"import airflow.providers.{module}\n" for module in (*STANDARD, *preload))
        (home / "plugins" / "preload.py").write_text("".join(imports))
        (home / "simple_auth_manager_passwords.json.generated").write_text(json.dumps({"admin": PASSWORD}))
        self.env |= TUNING | {
            "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": database_url.replace("postgresql:", "postgresql+psycopg2:"),
        }

    def processes(self):
        """Airflow rewrites its processes' titles, and their environments with them."""
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self.process.pid)
            return [root, *root.children(recursive=True)] if self.process.poll() is None else []
        return []
