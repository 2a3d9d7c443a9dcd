import pytest

from tests.api.served import Served


@pytest.fixture
def new_api(tmp_path):
    """Makes an API server with the given settings, and no scheduler: nothing moves unless a test moves it."""
    made = []

    def make(database_url=None, **environ):
        made.append(Served(tmp_path / f"home{len(made)}", database_url, environ))
        return made[-1]

    yield make
    for served in made:
        served.close()


@pytest.fixture
def api(new_api, database_url):
    """On each database."""
    return new_api(database_url)


@pytest.fixture
def lite(new_api):
    """On SQLite alone, for what involves no query of note."""
    return new_api()
