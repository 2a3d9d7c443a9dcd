import json

import pytest

from tests.support.engine import Engine


class Shell:
    """Types `downwind` commands in an engine's home."""

    def __init__(self, engine):
        self.engine = engine

    def __call__(self, *words, status=0, input=""):
        """Returns all that it printed."""
        return "".join(self.streams(*words, status=status, input=input))

    def streams(self, *words, status=0, input=""):
        done = self.engine.cli(*words, input=input)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout, done.stderr

    def rows(self, *words, status=0):
        return json.loads(self.streams(*words, "-o", "json", status=status)[0])


@pytest.fixture
def idle(new_engine):
    """A home in which no server was ever started."""
    return Shell(new_engine())


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """A home with `downwind standalone` running, shared by a module's tests."""
    engine = Engine(tmp_path_factory.mktemp("home"))
    try:
        yield Shell(engine.start())
    finally:
        engine.kill()
