"""Upgrading, tried with a revision of the test's own that does what is hardest on SQLite: it rebuilds a table."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from downwind.settings import Settings
from downwind.store import schema
from tests.operations.stored import contents

REVISION = f'''
import os
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{schema.REVISION}"

def upgrade():
    print("upgrading", flush=True)
    with op.batch_alter_table("runs", table_kwargs={{"sqlite_autoincrement": True}}) as runs:
        runs.alter_column("note", server_default="")
    exec(os.environ.get("THEN", ""))
'''
LATER_RELEASE = """
import pathlib, sys
from downwind.cli.main import main
from downwind.store import schema
import alembic.command

schema.REVISION, schema.MIGRATIONS = "9000", pathlib.Path("migrations")
print("ready", flush=True)
sys.stdin.read()
sys.exit(main(["db", "migrate"]))
"""


@pytest.fixture
def upgrade(downwind, tmp_path):
    """Runs so many upgraders at once. Returns the status and the output of each."""
    shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    (tmp_path / "migrations" / "versions" / "9000_later.py").write_text(REVISION)

    def upgrade(count=1):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        processes = [subprocess.Popen([sys.executable, "-c", LATER_RELEASE], **pipes) for _ in range(count)]
        assert [process.stdout.readline() for process in processes] == ["ready\n"] * count
        for process in processes:
            process.stdin.close()
        return [(process.stdout.read(), process.wait()) for process in processes]

    return upgrade


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump()), database.execute("PRAGMA journal_mode").fetchone()


def test_one_of_several_upgraders_does_it_and_the_old_release_then_refuses(
    downwind, fill, upgrade, database_url, monkeypatch
):
    fill(database_url)
    before, file = contents(), Settings().state_folder / "downwind.db"
    as_it_was = database_url or dump(file)
    results = upgrade(3)
    assert [status for _, status in results] == [0, 0, 0], results
    assert sum(said.count("upgrading") for said, _ in results) == 1
    if not database_url:
        copy = file.with_name(f"downwind-format-{schema.REVISION}.db")
        assert dump(copy) == as_it_was and copy.stat().st_mode & 0o077 == 0
        assert sum(str(copy) in said for said, _ in results) == 1

    upgraded = database_url or dump(file)
    for words in (("migrate",), ("reset", "--yes"), ("backup",)):
        assert "newer Downwind" in downwind.refused("db", *words)
    assert upgraded == (database_url or dump(file))
    monkeypatch.setattr(schema, "REVISION", "9000")
    assert contents() == before


@pytest.mark.parametrize("then", ["os.kill(os.getpid(), 9)", "op.execute('DELETE FROM dags')"])
def test_an_upgrade_that_is_killed_or_orphans_rows_is_undone(fill, upgrade, monkeypatch, then):
    fill()
    before = dump(file := Settings().state_folder / "downwind.db")
    monkeypatch.setenv("THEN", then)
    ((said, status),) = upgrade()
    assert status != 0 and "upgrading" in said
    assert dump(file) == before


def test_nothing_is_upgraded_unasked_or_without_its_copy(downwind, fill):
    fill(revision="0001", migrate=False)
    before = dump(file := Settings().state_folder / "downwind.db")
    assert "db migrate" in downwind.refused("dags", "list")
    file.with_name("downwind-format-0001.db").mkdir()
    assert "was not upgraded" in downwind.refused("db", "migrate")
    assert dump(file) == before


@pytest.mark.parametrize("words", [("downgrade", "-n", "2.9.0"), ("export-archived", "--output-path=.")])
def test_airflows_other_commands_are_refused_by_name(downwind, capsys, words):
    with pytest.raises(SystemExit, match="2"):
        downwind("db", *words)
    assert f"db {words[0]} is not supported" in capsys.readouterr().err
