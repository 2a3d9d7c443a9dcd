import os

import pytest

from tests.moving.conftest import downwind  # noqa: F401
from tests.operations.old_formats import REVISIONS, install


@pytest.fixture
def fill(downwind, monkeypatch):  # noqa: F811
    """Gives the home of `downwind` a populated database, of today's format unless told to leave it as it was kept."""

    def fill(database_url=None, *, revision=REVISIONS[-1], migrate=True):
        environ = {"DOWNWIND_HOME": os.environ["DOWNWIND_HOME"], "DOWNWIND_DATABASE_URL": database_url or ""}
        rows = install(revision, environ)
        for name, value in environ.items():
            monkeypatch.setenv(name, value)
        if migrate:
            downwind("db", "migrate")
        return rows

    return fill
