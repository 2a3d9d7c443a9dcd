import os
import subprocess
from typing import NamedTuple

import pytest

from downwind.cli import home as cli_home
from downwind.cli.main import main
from tests.support.engine import DOWNWIND


class Said(NamedTuple):
    status: int
    out: str
    err: str


class Shell:
    """Downwind's commands in a scratch home. Calling it runs one in this process, and expects success."""

    def __init__(self, home, capsys):
        self.home = home
        self._capsys = capsys

    def __call__(self, *words):
        said = self.attempt(*words)
        assert said.status == 0, said
        return said.out

    def refused(self, *words):
        said = self.attempt(*words)
        assert said.status == 1, said
        return said.err

    def attempt(self, *words):
        try:
            return Said(main([str(word) for word in words]), *self._capsys.readouterr())
        finally:
            self.forget()

    def apart(self, *words, **options):
        """For the commands that start processes of their own."""
        done = subprocess.run([DOWNWIND, *words], capture_output=True, text=True, **options)
        return Said(done.returncode, done.stdout, done.stderr)

    def forget(self):
        if cli_home.database.cache_info().currsize:
            cli_home.database().close()
        cli_home.database.cache_clear()

    def reading(self):
        return cli_home.reading()


@pytest.fixture
def downwind(tmp_path, monkeypatch, capsys):
    for name in [name for name in os.environ if name.startswith(("AIRFLOW", "DOWNWIND"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DOWNWIND_HOME", str(tmp_path / "our home"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    shell = Shell(tmp_path / "our home", capsys)
    shell.forget()
    yield shell
    shell.forget()
