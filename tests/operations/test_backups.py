import io
import json
import os
import random
import re
import shutil
import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from sqlalchemy import delete, insert, update

from downwind.actions import audit
from downwind.core.errors import Invalid
from downwind.settings import Settings
from downwind.store import archives, backends, leadership, runs, tables, xcoms
from downwind.store.leases import Stage
from tests.operations.make_format import KEY
from tests.operations.stored import contents, opened
from tests.support import invariants
from tests.support.dags import HEAD
from tests.support.needs import AS_ROOT, need
from tests.support.waiting import until

HELD = """
with DAG("held"):
    task(wait_for, retries=1, retry_delay=timedelta(0))("restored")
"""
BUSY = """
LARGE = Asset("large")
with DAG("busy", max_active_runs=3, default_args={"retries": 3, "retry_delay": timedelta(0)}):
    @task(outlets=[LARGE])
    def make():
        return "x" * 70_000
    @task
    def measure(text, n):
        return len(text) + n
    measure.partial(text=make()).expand(n=[0, 1])
with DAG("after", schedule=[LARGE]):
    EmptyOperator(task_id="t")
"""


@pytest.fixture
def move(monkeypatch, tmp_path):
    """Points the commands at another home, which is empty."""

    def move(database_url=None):
        monkeypatch.setenv("DOWNWIND_HOME", str(tmp_path / "elsewhere"))
        monkeypatch.setenv("DOWNWIND_DATABASE_URL", database_url or "")
        return tmp_path / "elsewhere"

    return move


def use_up_an_id():
    """Returns the id, which no row has."""
    with opened() as database, database.write() as tx:
        made = tx.execute(insert(tables.asset_aliases).values(name="passing", group="")).inserted_primary_key[0]
        tx.execute(delete(tables.asset_aliases).where(tables.asset_aliases.c.id == made))
    return made


def as_restored(found):
    """A running task names no worker, as that one may live on in another home and would say that it never began.
    A launch that was on offer is withdrawn.
    """

    def restored(row):
        details = re.sub(r',"worker_id":"[^"]+"', "", row.details) if row.state == "running" else row.details
        return tuple((row._asdict() | {"details": details}).values())

    rows = [restored(row) for row in found["task_instances"]]
    assert rows != found["task_instances"]
    withdrawn = {"stage": Stage.CLOSED, "ticket": None}
    return found | {
        "task_instances": rows,
        "leases": [tuple((row._asdict() | withdrawn).values()) for row in found["leases"]],
    }


def repacked(path, **members):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | members
    with ZipFile(other := path.with_name("repacked.zip"), "w") as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)
    return other


def test_a_backup_restores_whole_on_the_other_kind_of_database(downwind, fill, move, database_url, postgres):
    fill(database_url)
    with opened() as database, database.write() as tx:
        tx.execute(update(tables.leadership).values(logs_archived_to=7))
        tx.execute(update(tables.xcoms).where(tables.xcoms.c.task_id == "flaky").values(text="1" * 100_000))
    used, before = use_up_an_id(), contents()
    said = downwind.attempt("db", "backup")
    path = Path(said.out.strip())
    assert said.status == 0 and "[core] fernet_key" in said.err
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and list(path.parent.iterdir()) == [path]

    move(None if database_url else postgres.new_database())
    assert "Restored" in downwind("db", "restore", path)
    assert contents() == as_restored(before) and before["files"]
    assert use_up_an_id() == used + 1


def test_a_backup_taken_under_load_restores_and_its_runs_finish(new_engine, database_url, postgres, tmp_path):
    engine, restored = new_engine(database_url), new_engine(database_url and postgres.new_database())
    for each in (engine, restored):
        each.write("busy.py", HEAD + BUSY)
        each.write("held.py", HEAD + HELD)
        each.env["AIRFLOW__CORE__FERNET_KEY"] = KEY
    (restored.scratch / "restored").touch()
    engine.start().wait_for_dag("after")
    engine.wait_for_dag("held")
    engine.trigger("held").wait_for("wait_for", "running")
    made, is_over = [engine.trigger("busy") for _ in range(4)], threading.Event()

    def churn():
        """Clearing a run deletes its large XCom, and running it again makes another."""
        while not is_over.wait(0.02):
            for run in made:
                if run.state == "success":
                    run.clear()

    path = tmp_path / "busy.zip"
    made[0].wait()
    (load := threading.Thread(target=churn)).start()
    try:
        until(lambda: engine.get(made[0].path + "/taskInstances/make")["try_number"] > 1)
        with opened(engine.env) as database:
            assert not archives.write(database, path).lost
        refusal = engine.cli("db", "restore", path, "--yes")
    finally:
        is_over.set()
        load.join()
    assert refusal.returncode == 1 and "Stop it first" in refusal.stderr
    engine.kill()

    done = restored.cli("db", "restore", path)
    assert done.returncode == 0, done.stderr
    with opened(restored.env) as database:
        invariants.check(database)
        for run in restored.start().wait_for_runs("busy", 4):
            assert (run.state, run.xcom("measure", map_index=1)) == ("success", 70_001)
        assert [run.state for run in restored.wait_for_runs("held", 1)] == ["success"]
        until(lambda: not invariants.violations(database, quiet=True), lambda: invariants.check(database, quiet=True))


def test_a_file_that_goes_during_a_backup_is_not_missed(downwind, fill, move, database_url, monkeypatch):
    fill(database_url)
    pack = archives._pack

    def delete_then_pack(*arguments):
        with opened() as database, database.write() as tx:
            xcoms.wipe_run(tx, runs.named(tx, "unfinished", "begun").id)
        return pack(*arguments)

    monkeypatch.setattr(archives, "_pack", delete_then_pack)
    downwind("db", "backup", "b.zip")
    after = contents()
    move()
    downwind("db", "restore", "b.zip")
    assert contents() == as_restored(after) and not after["files"]


def test_a_backup_says_what_it_cannot_do(downwind, fill, tmp_path):
    assert "has no database" in downwind.refused("db", "backup") and not downwind.home.exists()
    fill()
    assert "no folder" in downwind.refused("db", "backup", "unmounted/b.zip")
    Path("taken").write_text("mine")
    assert "exists" in downwind.refused("db", "backup", "taken") and Path("taken").read_text() == "mine"
    (spilled,) = Settings().xcom_folder.iterdir()
    spilled.unlink()
    assert f"lacks 1 XCom file, such as {spilled.name}" in downwind.refused("db", "backup", "b.zip")
    assert "is whole" in downwind("db", "restore", "b.zip", "--dry-run")


def test_a_backup_with_an_upgrade_pending_is_not_told_to_upgrade_unprotected(downwind, fill, postgres_url):
    fill(postgres_url, revision="0001", migrate=False)
    assert "first back it up with the older release" in downwind.refused("db", "backup")


def test_restoring_over_data_needs_a_yes_and_no_scheduler(downwind, fill, database_url, monkeypatch):
    fill(database_url)
    saved = contents()
    downwind("db", "backup", "b.zip")
    with opened() as database, database.write() as tx:
        Settings().xcom_folder.joinpath("later.json").write_text("1")
        tx.execute(update(tables.xcoms).where(tables.xcoms.c.file.is_not(None)).values(file="later.json"))
        leadership.resign(tx)
        fence = leadership.seize(tx, "on another machine")
    changed = contents()
    assert "A scheduler is running" in downwind.refused("db", "restore", "b.zip", "--yes")
    with opened() as database, database.write() as tx:
        leadership.resign(tx)
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert f"{len(saved['runs'])} runs" in downwind.refused("db", "restore", "b.zip")
    assert contents() == changed

    (ledger := Settings().state_folder / "worker.ledger").touch()
    downwind("db", "restore", "b.zip", "--yes")
    assert contents() == as_restored(saved) and not ledger.exists()
    with opened() as database, database.write() as tx:
        assert tx.fence > fence
    downwind("db", "restore", "b.zip", "--yes", "--paused")
    assert all(dag.is_paused for dag in contents()["dags"])


def test_a_restore_that_fails_midway_changes_nothing(downwind, fill, database_url, monkeypatch):
    fill(database_url)
    downwind("db", "backup", "b.zip")
    downwind("pools", "set", "later", "1", "")
    before = contents()
    monkeypatch.setattr(audit, "record", lambda *_, **__: os.read(-1, 1))
    downwind.refused("db", "restore", "b.zip", "--yes")
    assert contents() == before


def test_a_damaged_or_newer_backup_or_a_missing_key_changes_nothing(downwind, fill, move, monkeypatch, tmp_path):
    fill()
    downwind("db", "backup", path := tmp_path / "b.zip")
    home, whole, dice = move(), path.read_bytes(), random.Random(8)
    with ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        members = {name: archive.read(name) for name in archive.namelist()}

    damaged = tmp_path / "damaged.zip"
    for place in (*dice.sample(range(len(whole)), 10), *range(len(whole) - 250, len(whole), 5)):
        damaged.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            with archives.opened(damaged, Settings()) as found:  # Such as a file's date may change.
                assert {name: found.archive.read(name) for name in members} == members
        except Invalid as error:
            assert "is damaged" in str(error)
    for cut in (0, len(whole) // 2, len(whole) - 1):
        damaged.write_bytes(whole[:cut])
        assert "is damaged" in downwind.refused("db", "restore", damaged)
    for changed, said in (
        ({"manifest.json": json.dumps(manifest | {"revision": "9999"})}, "newer Downwind"),
        ({f"xcom/{manifest['spilled'][0]}": None}, "it lacks xcom/"),
        ({"downwind.db": b""}, "does not hold"),
        ({"downwind.db": b"text" * 100}, "does not hold"),
    ):
        assert said in downwind.refused("db", "restore", repacked(path, **changed))
    assert "No such file" in downwind.refused("db", "restore", "absent.zip")

    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", "A" * 43 + "=")
    assert "--without-key" in downwind.refused("db", "restore", path)
    monkeypatch.delenv("AIRFLOW__CORE__FERNET_KEY")
    assert str(home / ".downwind" / "fernet.key") in downwind.refused("db", "restore", path)
    assert not home.exists()
    downwind("db", "restore", path, "--without-key")
    monkeypatch.setenv("AIRFLOW__CORE__FERNET_KEY", KEY)
    assert downwind("variables", "get", "région") == "nord\n"


def test_a_backup_of_an_older_format_is_upgraded(downwind, fill, move, tmp_path):
    fill(revision="0001", migrate=False)
    state = Settings().state_folder
    (spilled,) = (state / "xcom").iterdir()
    manifest = {"revision": "0001", "version": "0", "taken_at": "2024-01-01T00:00:00Z", "lost": []}
    with ZipFile("old.zip", "w") as archive:
        archive.write(state / "downwind.db", "downwind.db")
        archive.write(spilled, f"xcom/{spilled.name}")
        archive.writestr("manifest.json", json.dumps(manifest | {"spilled": [spilled.name]}))
    upgraded = contents()
    move()
    downwind("db", "restore", "old.zip")
    assert contents() == as_restored(upgraded)


def test_copying_to_postgres(downwind, fill, postgres_url, monkeypatch):
    fill()
    file = Settings().state_folder / "downwind.db"
    assert "in use" in downwind.refused("db", "copy", f"sqlite:///{file}")
    assert "postgresql://" in downwind.refused("db", "copy", "mysql://localhost/airflow")
    with closing(sqlite3.connect(file, isolation_level=None)) as raw:
        raw.execute("UPDATE pools SET slots = 1 << 40 WHERE name = 'narrow'")
        assert "table pools" in downwind.refused("db", "copy", postgres_url)
        raw.execute("UPDATE pools SET slots = 1 WHERE name = 'narrow'")

    used, before = use_up_an_id(), contents()
    downwind("db", "copy", postgres_url)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "Nothing was changed" in downwind.refused("db", "copy", postgres_url)
    assert contents() == before
    monkeypatch.setenv("DOWNWIND_DATABASE_URL", postgres_url)
    assert contents() == before
    assert use_up_an_id() == used + 1


@pytest.mark.parametrize("way", ["copy", "restore"])
def test_two_databases_of_one_home_share_no_xcom_file(downwind, fill, postgres_url, monkeypatch, way):
    fill()
    before, files = contents()["xcoms"], Settings().xcom_folder
    downwind("db", "backup", "b.zip")
    for _ in range(2):
        monkeypatch.setenv("DOWNWIND_DATABASE_URL", "" if way == "copy" else postgres_url)
        downwind("db", way, postgres_url if way == "copy" else "b.zip", "--yes")
    assert len(list(files.iterdir())) == 2
    monkeypatch.setenv("DOWNWIND_DATABASE_URL", "")
    downwind("db", "reset", "--yes")
    monkeypatch.setenv("DOWNWIND_DATABASE_URL", postgres_url)
    assert (contents()["xcoms"], len(list(files.iterdir()))) == (before, 1)


@pytest.mark.parametrize("way", ["copy", "restore"])
def test_an_xcom_whose_file_was_out_of_reach_is_not_lost(downwind, fill, monkeypatch, tmp_path, way):
    fill()
    before, files, other = contents()["xcoms"], Settings().xcom_folder, f"sqlite:///{tmp_path}/other.db"
    files.rename(away := files.with_name("away"))
    downwind.refused("db", "backup", "b.zip")
    assert "lacks 1 XCom file" in downwind.attempt("db", "copy", other).err
    assert "lacks 1 XCom file" in downwind.attempt("db", "restore", "b.zip", "--yes").err
    away.rename(files)
    if way == "copy":
        monkeypatch.setenv("DOWNWIND_DATABASE_URL", other)
    else:
        assert downwind.attempt("db", "restore", "b.zip", "--yes")[::2] == (0, "")
    assert contents()["xcoms"] == before


def test_a_copy_over_a_twin_deletes_no_file_of_its_source(downwind, fill, tmp_path):
    fill()
    before = contents()["xcoms"]
    with opened() as database:
        database.backend.copy_to(tmp_path / "twin.db")
    downwind("db", "copy", f"sqlite:///{tmp_path}/twin.db", "--yes")
    assert contents()["xcoms"] == before


def test_a_copied_xcom_still_belongs_to_the_user_of_its_task(downwind, fill, tmp_path):
    need(AS_ROOT, "root")
    fill()
    (spilled,) = Settings().xcom_folder.iterdir()
    os.chown(spilled, 54321, 54321)
    downwind("db", "copy", f"sqlite:///{tmp_path}/other.db")
    assert [path.stat().st_uid for path in spilled.parent.iterdir()] == [54321, 54321]


def test_a_copy_needs_no_hard_links(downwind, fill, monkeypatch, tmp_path):
    fill()
    before = contents()["xcoms"]
    monkeypatch.setattr(os, "link", lambda *_, **__: os.read(-1, 1))
    downwind("db", "copy", other := f"sqlite:///{tmp_path}/other.db")
    monkeypatch.setenv("DOWNWIND_DATABASE_URL", other)
    assert contents()["xcoms"] == before


def test_a_symlink_among_the_xcoms_is_not_followed(downwind, fill, tmp_path):
    fill()
    (spilled,) = Settings().xcom_folder.iterdir()
    spilled.rename(tmp_path / "private")
    spilled.symlink_to(tmp_path / "private")
    downwind("db", "copy", f"sqlite:///{tmp_path}/other.db")
    assert list(spilled.parent.iterdir()) == [spilled]
    assert "lacks 1 XCom file" in downwind.refused("db", "backup", "b.zip")


def test_the_shell_gets_its_password_outside_the_command_line():
    command, environment = backends.for_url(
        "postgresql://me:p%40ss@db.invalid/work?sslmode=require", Path(), ""
    ).client()
    assert environment == {"PGPASSWORD": "p@ss"}
    assert "sslmode=require" in command[-1] and "p@ss" not in " ".join(command)


def test_shell_and_reset(downwind, fill, database_url):
    fill(database_url)
    said = downwind.apart("db", "shell", input="SELECT description FROM pools WHERE name = 'narrow';")
    has_client = shutil.which("psql" if database_url else "sqlite3")
    assert "One at a time" in said.out if has_client else "not on PATH" in said.err, said
    downwind("db", "reset", "--yes")
    assert {name: len(rows) for name, rows in contents().items() if rows} == {"pools": 1, "progress": 1}
