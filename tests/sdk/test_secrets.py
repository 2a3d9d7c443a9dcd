"""Connections, Variables, `conf` and masking, as far as they go without a scheduler."""

import asyncio
import json

import pytest

from downwind.sdk import masking
from downwind.sdk.config import conf
from downwind.sdk.connection import Connection
from downwind.sdk.exceptions import AirflowConfigException, AirflowNotFoundException, AirflowRuntimeError
from downwind.sdk.masking import Masker, redact
from downwind.sdk.secrets import BaseSecretsBackend
from downwind.sdk.variable import Variable


@pytest.fixture(autouse=True)
def own_masker(sdk_home, monkeypatch):
    monkeypatch.setattr(masking, "masker", Masker())


@pytest.mark.parametrize(
    ("uri", "fields"),
    [
        ("postgres://me:p%40ss%2F@db:5432/shop", {"login": "me", "password": "p@ss/", "port": 5432, "schema": "shop"}),
        ("http://https://me:pw@example.com:8443", {"host": "https://example.com", "login": "me", "conn_type": "http"}),
        ("google-cloud-platform:///?project=a", {"conn_type": "google_cloud_platform", "extra": '{"project": "a"}'}),
        ("postgres://%2Fvar%2FRun/shop", {"host": "/var/Run"}),
        ("aws:///?__extra__=%7B%22n%22%3A+1%7D", {"extra_dejson": {"n": 1}}),
        ("sqlite:///%2Fdata%2Fa.db", {"host": "", "schema": "/data/a.db"}),
        ("redis://:secret@cache", {"login": "", "password": "secret"}),
        ("spark://@:7077", {"host": "", "port": 7077}),
    ],
)
def test_a_uri_is_read_and_written_back(uri, fields):
    connection = Connection("c", uri=uri)
    assert {name: getattr(connection, name) for name in fields} == fields
    assert connection.get_uri() == uri


def test_an_address_in_the_query_is_not_taken_for_the_host():
    connection = Connection(uri="aws://key:secret@/?endpoint_url=http://localhost:9000")
    assert (connection.login, connection.extra_dejson) == ("key", {"endpoint_url": "http://localhost:9000"})


def test_an_absolute_path_is_not_taken_for_a_host():
    connection = Connection(uri="sqlite:////data/a.db")
    assert (connection.host, connection.schema) == ("", "/data/a.db")


def test_a_bad_uri_is_refused_without_showing_its_password():
    with pytest.raises(ValueError, match="percent-encoded") as refusal:
        Connection("db", uri="postgres://me:hunter2/x@db/shop")
    assert "hunter2" not in str(refusal.value)


def test_a_connection_comes_from_the_environment_and_is_masked(monkeypatch):
    extra = {"api_key": "key-12345", "region": "eu-west-1"}
    fields = {"conn_type": "postgresql", "port": "5432", "password": "hunter2", "extra": extra}
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", json.dumps(fields))
    connection = Connection.get("shop")
    assert (connection.conn_type, connection.port, connection.extra_dejson) == ("postgres", 5432, extra)
    assert Connection.from_json(connection.as_json(), "shop") == asyncio.run(Connection.async_get("shop"))
    assert redact("hunter2 key-12345 eu-west-1") == "*** *** eu-west-1"
    with pytest.raises(AirflowNotFoundException, match="`other`"):
        Connection.get("other")


def test_a_missing_variable_suits_both_generations():
    assert Variable.get("absent", default_var=None) is None
    assert Variable.get("absent", default=3, deserialize_json=True) == 3
    for kind in (KeyError, AirflowRuntimeError):
        with pytest.raises(kind, match="AIRFLOW_VAR_ABSENT"):
            Variable.get("absent")


def test_variables_are_masked_by_their_names_and_those_inside_them(monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_DB_PASSWORD", "hunter2")
    monkeypatch.setenv("AIRFLOW_VAR_SHOP", '{"host": "shop.internal", "auth": {"token": "t-98765"}}')
    assert Variable.get("db_password") == "hunter2"
    assert Variable.get("shop", deserialize_json=True)["auth"] == {"token": "t-98765"}
    assert redact("hunter2 shop.internal t-98765") == "*** shop.internal ***"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("v.env", "\ufeff# note\r\n\r\ncity=Zürich\r\n"),
        ("v.json", '\ufeff{"city": "Zürich"}'),
        ("v.yml", "city: Zürich"),
    ],
)
def test_a_secrets_backend_is_read_before_the_environment(name, text, tmp_path, monkeypatch):
    (tmp_path / name).write_text(text, "utf-8")
    (tmp_path / "c.yaml").write_text("shop:\n  conn_type: http\n  extra_dejson: {a: 1}\n")
    files = {"variables_file_path": str(tmp_path / name), "connections_file_path": str(tmp_path / "c.yaml")}
    monkeypatch.setenv("AIRFLOW__SECRETS__BACKEND", "downwind.sdk.secret_files.LocalFilesystemBackend")
    monkeypatch.setenv("AIRFLOW__SECRETS__BACKEND_KWARGS", json.dumps(files))
    monkeypatch.setenv("AIRFLOW_VAR_CITY", "Bern")
    monkeypatch.setenv("AIRFLOW_VAR_LAKE", "Thun")
    assert (Variable.get("city"), Variable.get("lake")) == ("Zürich", "Thun")
    assert Connection.get("shop").extra_dejson == {"a": 1}


class Unreachable(BaseSecretsBackend):
    def get_variable(self, key):
        raise ConnectionError("the vault is down")


def test_a_backend_that_fails_is_logged_and_passed_over(monkeypatch, caplog):
    monkeypatch.setenv("AIRFLOW__SECRETS__BACKEND", f"{__name__}.Unreachable")
    monkeypatch.setenv("AIRFLOW_VAR_CITY", "Bern")
    assert Variable.get("city") == "Bern"
    assert "the vault is down" in caplog.text


def test_a_backend_that_does_not_exist_is_an_error(monkeypatch):
    monkeypatch.setenv("AIRFLOW__SECRETS__BACKEND", "nowhere.Backend")
    with pytest.raises(AirflowConfigException, match=r"\[secrets\] backend"):
        Variable.get("city", "Bern")


def test_a_secret_is_hidden_in_each_of_its_spellings():
    masker = Masker()
    masker.add(["p@ss w/rd", "first line\nsecond line", "abc", "airflow", "12345", "12345-and-more"])
    assert masker.text("p%40ss%20w%2Frd p%40ss+w%2Frd abc airflow 12345-and-more") == "*** *** abc airflow ***"
    assert masker.text("> second line " + json.dumps("first line\nsecond line")) == '> *** "***"'
    assert masker.value({"pin": 12345, "env": [{"name": "TOKEN", "value": "x"}], "secrets": {"a": ["b"], "n": 1}}) == {
        "pin": "***",
        "env": [{"name": "TOKEN", "value": "***"}],
        "secrets": {"a": ["***"], "n": 1},
    }


def test_conf_reads_the_environment_then_the_files_then_the_defaults(tmp_path, monkeypatch):
    (tmp_path / "airflow.cfg").write_text('[team]\nsize = 3\nname = data\ntags = a, b\nlimits = {"a": 1}\n')
    monkeypatch.setenv("AIRFLOW__TEAM__SIZE", "4")
    assert conf.getsection("team") == {"size": 4, "name": "data", "tags": "a, b", "limits": '{"a": 1}'}
    assert (conf.getlist("team", "tags"), conf.getjson("team", "LIMITS")) == (["a", "b"], {"a": 1})
    assert conf.get("core", "dags_folder") == str(tmp_path / "dags")
    assert conf.getboolean("operators", "default_deferrable", fallback=True) is False
    assert conf.get("kubernetes_executor", "worker_container_tag") == ""  # Without its provider, as in Airflow.
    assert conf.getint("team", "absent", fallback=None) is None
    with pytest.raises(AirflowConfigException, match="AIRFLOW__TEAM__ABSENT"):
        conf.get("team", "absent")
    with pytest.raises(AirflowConfigException, match=r"\[team\] name"):
        conf.getint("team", "name")


def test_conf_never_gives_the_keys_or_the_database(tmp_path):
    (tmp_path / "airflow.cfg").write_text("[core]\nfernet_key = k-111\n[database]\nsql_alchemy_conn_cmd = echo k-222\n")
    assert not conf.has_option("core", "fernet_key")
    assert "k-" not in str(conf.as_dict(display_sensitive=True)).replace(str(tmp_path), "")
    with pytest.raises(AirflowConfigException, match="never handed"):
        conf.get("database", "sql_alchemy_conn")
