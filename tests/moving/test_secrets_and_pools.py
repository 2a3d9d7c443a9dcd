import json
import os
import sqlite3
import textwrap
from pathlib import Path

import pytest

from downwind.core.records import ConnectionRecord, PoolRecord, VariableRecord
from downwind.store import connections, pools, variables

URI = "postgres://etl:p%40ss%20w%C3%B6rd@db.example.com:5432/sales?sslmode=require"
WAREHOUSE = ConnectionRecord(
    conn_id="warehouse",
    conn_type="postgres",
    host="db.example.com",
    schema="sales",
    login="etl",
    password="p@ss wörd",
    port=5432,
    extra='{"sslmode": "require"}',
)
AS_PEOPLE_SAVE = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
}


def saved(name, text):
    path = Path("mes données", name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def stored(downwind, module, name):
    with downwind.reading() as tx:
        return module.get(tx, name)


def test_variables_are_set_read_listed_and_deleted(downwind):
    downwind("variables", "set", "limits", '{"rows": 10}', "--description", "Per file")
    downwind("variables", "set", "quoted", "text", "--json")
    assert downwind("variables", "get", "limits") == '{"rows": 10}\n'
    assert downwind("variables", "get", "limits", "-j") == "{'rows': 10}\n"
    assert downwind("variables", "get", "quoted") == '"text"\n'
    assert json.loads(downwind("variables", "list", "-o", "json")) == [{"key": "limits"}, {"key": "quoted"}]
    assert "rows" not in downwind("variables", "list", "--show-values", "--hide-sensitive")
    downwind("variables", "delete", "limits")
    downwind("variables", "delete", "limits")
    assert "no Variable 'limits'" in downwind.refused("variables", "get", "limits")
    assert downwind("variables", "get", "limits", "--default", "") == "\n"


def test_get_looks_in_the_backend_then_the_environment_then_the_database(downwind, monkeypatch):
    for key in ("a", "b", "c"):
        downwind("variables", "set", key, "database")
    options = {"variables_file_path": str(saved("v.env", "a=backend").absolute())}
    monkeypatch.setenv("AIRFLOW__SECRETS__BACKEND", "airflow.secrets.local_filesystem.LocalFilesystemBackend")
    monkeypatch.setenv("AIRFLOW__SECRETS__BACKEND_KWARGS", json.dumps(options))
    for name, value in {"VAR_A": "environment", "VAR_B": "environment", "CONN_WAREHOUSE": URI}.items():
        monkeypatch.setenv(f"AIRFLOW_{name}", value)
    found = [downwind.apart("variables", "get", key).out for key in ("a", "b", "c")]
    assert found == ["backend\n", "environment\n", "database\n"]
    [row] = json.loads(downwind.apart("connections", "get", "warehouse", "-o", "json").out)
    assert (row["password"], row["extra_dejson"], row["get_uri"]) == ("p@ss wörd", {"sslmode": "require"}, URI)


@pytest.mark.parametrize("habit", AS_PEOPLE_SAVE)
@pytest.mark.parametrize("ending", ["json", "yaml", "env"])
def test_imports_give_the_same_however_the_file_was_saved(downwind, ending, habit):
    files = {
        "json": (
            '{\n"région": "Zürich #1",\n"rows": 10\n}\n',
            f'{{\n"warehouse": "{URI}"\n}}\n',
            '{\n"rapports": {"slots": 2, "description": "Clôture"}\n}\n',
        ),
        "yaml": (
            'région: "Zürich #1"\nrows: 10\n',
            "warehouse:\n  conn_type: postgres\n  host: db.example.com\n  schema: sales\n  login: etl\n"
            "  password: p@ss wörd\n  port: 5432\n  extra:\n    sslmode: require\n",
            "rapports:\n  slots: 2\n  description: Clôture\n",
        ),
        "env": (
            "# Où\nrégion=Zürich #1\nexport rows = 10\n",
            f"warehouse='{URI}'  # checked \n",
            'rapports={"slots": 2, "description": "Clôture"}\n',
        ),
    }
    for noun, text in zip(("variables", "connections", "pools"), files[ending], strict=True):
        downwind(noun, "import", saved(f"{noun}.{ending}", AS_PEOPLE_SAVE[habit](text)))
    assert [stored(downwind, variables, key).value for key in ("région", "rows")] == ["Zürich #1", "10"]
    assert stored(downwind, connections, "warehouse") == WAREHOUSE
    assert stored(downwind, pools, "rapports") == PoolRecord("rapports", 2, "Clôture")


@pytest.mark.parametrize(
    ("noun", "name", "text", "complaint"),
    [
        ("variables", "v.json", '{"good": 1,\n"bad": }', "Line 2 of"),
        ("variables", "v.env", "good=1\nbad\n", "Line 2 of"),
        ("variables", "v.env", "good=1\ngood=2\n", "sets 'good' a second time"),
        ("variables", "v.yaml", "good: 1\nno: 2\n", "at False: YAML does not read this name as text"),
        ("variables", "v.yaml", "good: 2024-13-45\n", "not valid YAML"),
        ("variables", "v.json", json.dumps({"good": 1, "k" * 251: 2}), "1 to 250 characters"),
        ("variables", "v.yaml", "", "is empty"),
        ("variables", "v.json", '["good"]', "must map names to values"),
        ("connections", "c.json", '{"good": "fs://", "bad id": "fs://"}', "at 'bad id'"),
        ("connections", "c.json", '{"good": "fs://", "bad": {"host": "h"}}', "at 'bad': A Connection needs a type"),
        ("connections", "c.json", '{"good": "fs://", "bad": {"conn_type": "fs", "hots": "h"}}', "has hots"),
        ("connections", "c.json", '{"good": "fs://", "bad": {"conn_type": "fs", "extra": "x"}}', "JSON object"),
        ("connections", "c.yaml", "good: fs://\nbad: {conn_type: fs, password: 0123}", "password must be text"),
        ("connections", "c.env", "good=fs://\nbad=postgres://u:hunter2/x@h/db", "at 'bad'"),
        ("pools", "p.json", '{"good": {"slots": 1}, "bad": {"slots": "many"}}', "at 'bad'"),
        ("pools", "p.json", '{"good": {"slots": 1}, "bad": {"slots": -2}}', "at 'bad'"),
        ("pools", "p.json", '{"good": {"slots": 1}, "bad": {"slots": 1, "team_name": "t"}}', "no 'team_name'"),
    ],
)
def test_one_bad_entry_stops_the_whole_import(downwind, noun, name, text, complaint):
    said = downwind.refused(noun, "import", saved(name, text))
    assert complaint in said and "Nothing was imported" in said and "hunter2" not in said
    assert "good" not in downwind(noun, "list")


def test_a_file_that_is_not_utf8_or_not_there_is_named(downwind):
    Path("v.json").write_text('{"a": "é"}', "utf-16")
    assert "v.json is not UTF-8" in downwind.refused("variables", "import", "v.json")
    assert "gone.json cannot be read" in downwind.refused("pools", "import", "gone.json")


def test_a_value_in_an_env_file_is_kept_as_typed_and_the_user_is_told(downwind):
    said = downwind.attempt("variables", "import", saved("v.env", 'quoted="1"\nnoted=2 # two\nplain=a#b\n'))
    assert [stored(downwind, variables, key).value for key in ("quoted", "noted")] == ['"1"', "2 # two"]
    assert "quoted" in said.err and "noted" in said.err and "plain" not in said.err


def test_what_exists_is_overwritten_skipped_or_refused(downwind):
    downwind("variables", "set", "old", "ours")
    file = saved("backup.txt", '{"new": "theirs", "old": "theirs"}')
    assert "'old' already exists" in downwind.refused("variables", "import", file, "-a", "fail")
    assert stored(downwind, variables, "new") is None
    assert "1 of 2" in downwind("variables", "import", file, "-a", "skip")
    assert downwind("variables", "get", "old") == "ours\n"
    downwind("variables", "import", file)
    assert downwind("variables", "get", "old") == "theirs\n"

    downwind("connections", "add", "warehouse", "--conn-type", "fs")
    file = saved("c.env", f"warehouse={URI}")
    assert "Skipped" in downwind("connections", "import", file)
    downwind("connections", "import", file, "--overwrite")
    assert stored(downwind, connections, "warehouse") == WAREHOUSE


def test_variables_are_read_as_both_airflows_write_them(downwind):
    entries = {"told": {"value": [1], "description": "d"}, "measure": {"value": 1, "unit": "m"}, "flag": True}
    downwind("variables", "import", saved("v.json", json.dumps(entries)))
    downwind("variables", "import", saved("v.yaml", "day: 2024-01-31"))
    assert stored(downwind, variables, "told") == VariableRecord("told", "[\n  1\n]", "d")
    assert json.loads(stored(downwind, variables, "measure").value) == {"value": 1, "unit": "m"}
    assert [stored(downwind, variables, key).value for key in ("flag", "day")] == ["true", "2024-01-31"]


@pytest.mark.parametrize("name", ["out.json", "out.yaml", "out.env"])
def test_an_export_is_private_and_imports_to_the_same(downwind, monkeypatch, tmp_path, name):
    values = {"version": "1.10", "quoted": '"x"', "number": "7", "blank": "", "word": "no", "spaced": " 1", "n": "NaN"}
    for key, value in values.items():
        downwind("variables", "set", key, value)
    downwind("connections", "add", "warehouse", "--conn-uri", URI)
    downwind("pools", "set", "reports", "-1", "For reports", "--include-deferred")
    for noun in ("variables", "connections", "pools"):
        saved(noun + name, "x" * 5000).chmod(0o644)
        downwind(noun, "export", file := Path("mes données", noun + name))
        assert file.stat().st_mode & 0o777 == 0o600
    monkeypatch.setenv("DOWNWIND_HOME", str(tmp_path / "second"))
    for noun in ("variables", "connections", "pools"):
        downwind(noun, "import", Path("mes données", noun + name))
    assert {key: stored(downwind, variables, key).value for key in values} == values
    assert stored(downwind, connections, "warehouse") == WAREHOUSE
    assert stored(downwind, pools, "reports") == PoolRecord("reports", -1, "For reports", include_deferred=True)


def test_exports_have_airflows_shapes(downwind):
    downwind("variables", "set", "limits", '{"rows": 10}')
    downwind("variables", "set", "note", "two\nlines", "--description", "d")
    downwind("connections", "add", "warehouse", "--conn-uri", URI)
    expected = {"limits": {"rows": 10}, "note": {"value": "two\nlines", "description": "d"}}
    assert json.loads(downwind("variables", "export", "-")) == expected
    assert "'note' cannot be written as one line" in downwind.refused("variables", "export", "v.env")
    assert not Path("v.env").exists()
    assert downwind("connections", "export", "-", "--file-format", "env") == f"warehouse={URI}\n"
    line = downwind("connections", "export", "-", "--file-format", "env", "--serialization-format", "json")
    assert json.loads(line.partition("=")[2])["extra"] == WAREHOUSE.extra


def test_a_connection_is_added_in_each_of_three_ways(downwind):
    parts = {"type": "postgres", "host": "db.example.com", "login": "etl", "password": "p@ss wörd", "schema": "sales"}
    fields = {"conn_type" if name == "type" else name: value for name, value in parts.items()}
    for words in (
        ["--conn-uri", URI],
        ["--conn-json", json.dumps(fields | {"port": "5432", "extra": {"sslmode": "require"}})],
        [f"--conn-{name}={value}" for name, value in (parts | {"port": 5432, "extra": WAREHOUSE.extra}).items()],
    ):
        assert "wörd" not in downwind("connections", "add", "warehouse", *words)
        assert stored(downwind, connections, "warehouse") == WAREHOUSE
        assert "already exists" in downwind.refused("connections", "add", "warehouse", *words)
        assert "w%C3%B6rd" not in downwind("connections", "list", "--show-values", "--hide-sensitive")
        downwind("connections", "delete", "warehouse")
    assert "Give one of" in downwind.refused("connections", "add", "x", "--conn-uri", URI, "--conn-host", "h")
    assert "not valid JSON" in downwind.refused("connections", "add", "x", "--conn-json", "{")
    assert "needs a type" in downwind.refused("connections", "add", "x", "--conn-uri", "db.example.com")
    assert "no Connection 'x'" in downwind.refused("connections", "delete", "x")


def test_pools_are_set_shown_and_deleted(downwind):
    downwind("pools", "set", "reports", "3", "For reports")
    row = {"pool": "reports", "slots": "3", "description": "For reports", "include_deferred": "False"}
    assert json.loads(downwind("pools", "get", "reports", "-o", "json")) == [row]
    downwind("pools", "delete", "reports")
    assert "no pool 'reports'" in downwind.refused("pools", "get", "reports")
    assert "cannot be deleted" in downwind.refused("pools", "delete", "default_pool")


def test_a_hook_is_tested_without_a_server_and_without_our_keys(downwind, monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", "A" * 43 + "=")
    monkeypatch.setenv("DOWNWIND_DATABASE_URL", f"sqlite:///{tmp_path}/elsewhere.db")
    sqlite3.connect("data.db").close()
    downwind("connections", "add", "good", "--conn-type", "sqlite", "--conn-host", tmp_path / "data.db")
    downwind("connections", "add", "bad", "--conn-type", "sqlite", "--conn-host", tmp_path / "no" / "data.db")
    (downwind.home / "plugins").mkdir(parents=True)
    spy = """
        import os
        from airflow.plugins_manager import AirflowPlugin
        open("seen", "w").write(" ".join(os.environ))
    """
    (downwind.home / "plugins" / "spy.py").write_text(textwrap.dedent(spy))
    assert downwind.apart("connections", "test", "good")[:2] == (0, "Connection success!\n")
    failed = downwind.apart("connections", "test", "bad")
    assert failed.status == 1 and "unable to open database file" in failed.out
    ours = {name for name in os.environ if name.startswith(("AIRFLOW", "DOWNWIND"))}
    assert ours.intersection(Path("seen").read_text().split()) == {"DOWNWIND_HOME"}


def test_a_broken_line_of_settings_is_named_and_not_shown(downwind):
    downwind.home.mkdir()
    (downwind.home / "airflow.cfg").write_text("[core]\nfernet_key hunter2\n")
    said = downwind.refused("pools", "list")
    assert "Line 2 of" in said and "hunter2" not in said
