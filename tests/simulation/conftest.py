import contextlib

import pytest

from tests.simulation.stages import Stage


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    with contextlib.closing(Stage(tmp_path_factory.mktemp("home"))) as stage:
        yield stage
