"""The parsers of connection URIs and XComs: what is written is read back, and nonsense is refused cleanly."""

import json
import re
import sys
from random import Random

import pytest

from downwind.sdk import serde
from downwind.sdk.connection import Connection
from downwind.sdk.exceptions import AirflowException
from downwind.sdk.serializers import CODECS
from tests.safety.noise import ANYTHING, SEED, TEXTS, damaged

PIECES = [*":/@?#&=%+[] \t\n\\.-_aZ0é℀", "://", "%2F", "%00", "%zz", "::1", "99999", "__extra__", '{"a": 1}']


def text(random, least=0):
    return "".join(random.choices(PIECES, k=random.randint(least, 6)))


def test_a_connection_comes_back_from_its_uri():
    random = Random(SEED)
    for _ in range(3000):
        extra = random.choice([None, {text(random): text(random)}, {"n": 1, "deep": {"a": [text(random)]}}])
        given = Connection(
            "c",
            conn_type=random.choice(["postgres", "google_cloud_platform", "http"]),
            host=random.choice(["", "db.test", "::1", "https://api.test", "http://api.test/a b", "/run/Sockets"]),
            login=text(random),
            password=text(random),
            schema=text(random),
            port=random.choice([None, 1, 65535]),
            extra=extra,
        )
        back = Connection("c", uri=given.get_uri())
        fields = ("conn_type", "host", "login", "password", "schema", "port", "extra_dejson")
        assert [getattr(back, name) or None for name in fields] == [getattr(given, name) or None for name in fields]


def test_any_text_is_a_uri_or_is_refused_without_its_password():
    random, refused = Random(SEED), 0
    for _ in range(5000):
        start = random.choice(["db://", "db://https://", text(random)])
        uri = f"{start}{text(random)}:hush{text(random)}@{text(random)}"
        try:
            connection = Connection("c", uri=uri)
        except (AirflowException, ValueError) as error:
            assert "percent-encoded" in str(error) and "hush" not in str(error), uri
            assert error.__context__ is None or error.__suppress_context__
            refused += 1
        else:
            assert isinstance(connection.get_uri(), str)
    assert 500 < refused < 4500


def test_a_hash_in_a_password_is_not_taken_for_the_end_of_the_address():
    with pytest.raises(ValueError, match="holds a #"):
        Connection("c", uri="postgres://ann:#hush@db.test/sales")


def test_any_json_is_a_connection_or_is_refused_without_its_password():
    random = Random(SEED)
    for _ in range(2000):
        names = random.sample(["conn_type", "host", "login", "port", "extra", "schema", "uri", "other"], 2)
        fields = {"password": "hush"} | {name: random.choice([*ANYTHING, *TEXTS, "²"]) for name in names}
        try:
            connection = Connection.from_json(json.dumps(random.choice([fields, fields, [fields]])), "c")
        except (AirflowException, ValueError) as error:
            assert "Connection" in str(error) and "hush" not in str(error), fields
        else:
            assert connection.password == "hush"


@pytest.mark.parametrize("name", ["os.system", "builtins.eval", "subprocess.Popen", "this.s", "airflow.os.system"])
def test_an_xcom_cannot_name_code_to_run(name, tmp_path):
    with pytest.raises((ImportError, TypeError)):
        serde.loads(json.dumps(serde.envelope(name, 1, f"touch {tmp_path}/ran")))
    assert "this" not in sys.modules and not list(tmp_path.iterdir())


def test_an_xcom_that_is_damaged_is_read_or_refused_with_its_cause():
    random = Random(SEED)
    names = [name for name in CODECS if not name.startswith(("pandas", "numpy"))]

    def value(depth):
        if depth == 0 or random.random() < 0.3:
            return random.choice([*ANYTHING, *TEXTS])
        inner = random.choice([value(depth - 1), [value(depth - 1)], {"timestamp": value(0), "tz": [value(0)] * 2}])
        return serde.envelope(random.choice([*names, *names, *ANYTHING]), random.choice([1, None, "a"]), inner)

    read = 0
    for _ in range(3000):
        document = value(3)
        try:
            serde.loads(random.choice([json.dumps(document), damaged(document, random)]))
            read += 1
        except ImportError as error:
            assert "allowed_deserialization_classes" in str(error)
        except ValueError as error:
            assert isinstance(error, json.JSONDecodeError | UnicodeError) or re.search("XCom|digits", str(error))
    assert read > 100
