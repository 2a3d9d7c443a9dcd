"""Where the built-in hooks do more than the official ones: above all, taking what was written for psycopg2."""

import io
import json
import uuid
from contextlib import closing

import psycopg
import pytest

from downwind.operators.sql import postgres
from downwind.operators.sql.postgres import PostgresHook
from downwind.operators.sql.sqlite import SqliteHook


@pytest.fixture
def hook(postgres_url, configure, monkeypatch):
    def hook(**extra):
        made = PostgresHook("db")
        made.connection.extra = json.dumps({**made.connection_extra, **extra})
        return made

    configure(AIRFLOW_CONN_DB=postgres_url.replace("postgresql:", "postgres:"))
    monkeypatch.setattr(postgres, "find_spec", lambda name: None)
    return hook


@pytest.mark.parametrize(
    ("sql", "parameters", "row"),
    [
        ("SELECT 'b' IN %s, 3 IN %s", [("a", "b"), (1, 2)], (True, False)),
        ("SELECT 'x' IN %(names)s", {"names": ("') OR true --", "%s")}, (False,)),
        ("SELECT (1, 'a') IN %s", [((1, "a"), (2, "b"))], (True,)),
        ("SELECT 2 = ANY(%s), 'a' = ANY(%s)", [[1, 2], []], (True, False)),
        ("SELECT INTERVAL %s > INTERVAL '1 hour', NULL IS %s", ["1 day", None], (True, True)),
        ("SET application_name = %s; SHOW application_name", ["it's"], ("it's",)),
        ("SELECT '5%%', 1-%s", [-1], ("5%", 2)),
    ],
)
def test_parameters_work_wherever_psycopg2_took_them(hook, generation, sql, parameters, row):
    assert hook().get_first(sql, parameters) == row


def test_lists_and_uuids_follow_the_generation(hook, generation):
    db, key = hook(), uuid.UUID(int=1)
    db.run(f"CREATE TABLE t (id uuid, tags {'text[]' if generation == 2 else 'jsonb'})")
    db.insert_rows("t", [(str(key), ["a", "b"])])
    assert db.get_first("SELECT * FROM t") == (str(key) if generation == 2 else key, ["a", "b"])


def test_connections_and_cursors_have_psycopg2s_methods(hook):
    with closing(hook().get_conn()) as conn:
        with conn, conn.cursor() as cursor:
            cursor.execute("CREATE TABLE t (id int, name text)")
            cursor.execute(b"INSERT INTO t VALUES " + cursor.mogrify("(%s, %s)", (1, "é")))
            cursor.copy_from(io.StringIO("-,2\n"), "t", sep=",", null="-", columns=["name", "id"])
        with pytest.raises(psycopg.errors.DivisionByZero), conn:
            conn.cursor().execute("DELETE FROM t; SELECT 1 / 0")
        conn.set_isolation_level(0)
        cursor, text = conn.cursor(), io.StringIO()
        cursor.execute("VACUUM")
        cursor.copy_to(text, "public.t")
        assert text.getvalue() == "1\té\n2\t\\N\n"
        cursor.callproc("upper", ["a"])
        assert cursor.fetchall() == [("A",)]
        conn.set_session("serializable", readonly=True, autocommit=False)
        assert cursor.execute("SHOW transaction_isolation").fetchone() == ("serializable",)


@pytest.mark.parametrize("sql", ["-- not TO STDOUT\ncopy t\nfrom\nstdin", "COPY t FROM STDIN WITH (NULL 'to stdout')"])
def test_a_copy_in_never_empties_its_file(hook, tmp_path, sql):
    (tmp_path / "rows").write_text("1\n")
    hook().run("CREATE TABLE t (id int)")
    hook().copy_expert(sql, str(tmp_path / "rows"))
    assert (hook().get_records("SELECT * FROM t"), (tmp_path / "rows").read_text()) == ([(1,)], "1\n")


def test_a_missing_file_is_an_error_and_not_an_empty_load(hook, tmp_path):
    with pytest.raises(FileNotFoundError):
        hook().bulk_load("t", str(tmp_path / "absent"))


def test_extras(hook):
    assert hook(cursor="realdictcursor").get_first("SELECT 1 AS one") == {"one": 1}
    assert hook(cursor="namedtuplecursor").get_first("SELECT 1 AS one").one == 1
    assert hook(cursor="dictcursor").get_pandas_df("SELECT 1 AS one").to_dict("list") == {"one": [1]}
    assert hook(sslmode="require").sqlalchemy_url.query["sslmode"] == "require"
    assert "providers add postgres" in hook(iam=True).test_connection()[1]


def test_a_column_name_stays_a_name(hook):
    db, names = hook(), ['a"); DROP TABLE t; --', "100%", '"Quoted"']
    db.run('CREATE TABLE t (id int PRIMARY KEY, "a""); DROP TABLE t; --" int, "100%" int, "Quoted" int)')
    db.insert_rows("t", [(1, 2, 3, 4)], ["id", *names], commit_every=0)
    db.upsert_rows("t", [(1, 5, 6, 7)], ["id", *names], ["id"], names[:2])
    assert db.get_records("SELECT * FROM t") == [(1, 5, 6, 4)]
    db.run('ALTER TABLE t ADD "order" int')
    db.insert_rows("t", [(1, 8)], ["id", "order"], replace=True)
    assert db.get_records("SELECT * FROM t") == [(1, 5, 6, 4, 8)]


def test_sqlite_files_with_odd_names_and_options(connect, tmp_path):
    path = tmp_path / "50% #1?.db"
    connect("rw", conn_type="sqlite", host=str(path))
    connect("ro", conn_type="sqlite", host=str(path), extra={"mode": "ro"})
    SqliteHook("rw").run("CREATE TABLE t (data blob)")
    SqliteHook("rw").insert_rows("t", [(b"\0",)])
    assert path.exists()
    assert SqliteHook("ro").get_records("SELECT * FROM t") == [(b"\0",)]
    with pytest.raises(Exception, match="readonly"):
        SqliteHook("ro").run("DELETE FROM t")
