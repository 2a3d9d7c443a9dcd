"""Downwind on Celery. Each worker has a home of its own and no database, as it would on another machine.

As a program this is `downwind`, but its `standalone` starts a Redis, the scheduler, the API and two workers.
"""

import contextlib
import os
import subprocess
import sys
import tempfile

from downwind.settings import Settings
from tests.support.brokers import Redis
from tests.support.engine import DOWNWIND, Engine
from tests.support.waiting import until


def worker_environment(env, name):
    settings = Settings(env)
    return settings.worker_environment() | {
        "DOWNWIND_HOME": str(settings.home / name),
        "AIRFLOW__CORE__DAGS_FOLDER": str(settings.dags_folder),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(settings.plugins_folder),
        "AIRFLOW__CELERY__BROKER_URL": settings.broker_url,
    }


class CeleryEngine(Engine):
    def __init__(self, home, database_url, broker_url, workers=2):
        super().__init__(home, database_url)
        self.env |= {"AIRFLOW__CORE__EXECUTOR": "CeleryExecutor", "AIRFLOW__CELERY__BROKER_URL": broker_url}
        self.names = [f"worker{number}" for number in range(workers)]
        self.workers = []

    def start(self):
        for name in self.names:
            self.start_worker(name)
        super().start()
        until(lambda: self.output.count(" listens on ") >= len(self.names), lambda: f"the workers:\n{self.output}")
        return self

    def start_worker(self, name, *flags, **variables):
        with (self.home / "output.log").open("a") as output:
            command, env = [DOWNWIND, "celery", "worker", "-H", name, *flags], worker_environment(self.env, name)
            self.workers.append(subprocess.Popen(command, env=env | variables, stdout=output, stderr=output))
        return self.workers[-1]

    def kill(self):
        super().kill()
        for worker in self.workers:
            worker.wait()


def standalone():
    os.chdir(Settings().home)
    tempfile.tempdir = os.getcwd()  # We may be killed, and whoever made the home removes it.
    with Redis() as broker, contextlib.ExitStack() as stack:
        env = os.environ | {"AIRFLOW__CORE__EXECUTOR": "CeleryExecutor", "AIRFLOW__CELERY__BROKER_URL": broker.url}
        commands = [(["scheduler"], env), (["api-server"], env)]
        commands += [(["celery", "worker", "-H", name], worker_environment(env, name)) for name in ("one", "two")]
        for words, environment in commands:
            stack.callback(stack.enter_context(subprocess.Popen([DOWNWIND, *words], env=environment)).terminate)
        os.wait()
    sys.exit("One of the components has stopped.")


if __name__ == "__main__":
    os.environ["PATH"] = f"{DOWNWIND.parent}{os.pathsep}{os.environ['PATH']}"
    if sys.argv[1:] == ["standalone"]:
        standalone()
    os.execv(DOWNWIND, [DOWNWIND, *sys.argv[1:]])
