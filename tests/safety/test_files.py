"""What is written is for its owner alone, and lands where it belongs."""

import os
import stat
from random import Random

import pytest

from downwind.actions.xcoms import json_of
from downwind.core.errors import NotFound
from downwind.core.names import log_path
from downwind.core.records import Stored
from downwind.sdk import serde, spill
from downwind.settings import SettingError, Settings
from downwind.settings.private import open_log
from tests.safety.noise import SEED
from tests.support.dags import HEAD


def mode(path):
    return stat.S_IMODE(path.lstat().st_mode)


def test_all_state_is_private_and_a_tasks_own_files_follow_the_umask(capped):
    source = """
with DAG("writer", on_success_callback=print):
    @task
    def write():
        note("own", "mine")
        return "x" * 100_000
    write()
"""
    capped.api("POST", "/variables", {"key": "k", "value": "v"})
    assert capped.play("writer", HEAD + source).state == "success"
    state = list((capped.home / ".downwind").rglob("*"))
    assert {"downwind.db", "fernet.key", "signing.key", "attempt=1.log", "xcom"} <= {path.name for path in state}
    assert [path for path in state if mode(path) & 0o077] == []
    assert mode(capped.scratch / "own") == 0o666


def test_logs_can_be_opened_to_a_group_whatever_the_umask(tmp_path):
    name = "AIRFLOW__LOGGING__FILE_TASK_HANDLER_NEW_{}_PERMISSIONS".format
    settings = Settings({"DOWNWIND_HOME": str(tmp_path), name("FOLDER"): "0o750", name("FILE"): "640"})
    path, before = tmp_path / "logs/dag/1.log", os.umask(0o077)
    try:
        os.close(open_log(settings, path))
    finally:
        os.umask(before)
    assert [mode(path), mode(path.parent), mode(path.parents[1])] == [0o640, 0o750, 0o750]
    with pytest.raises(SettingError, match="octal"):
        Settings({"DOWNWIND_HOME": str(tmp_path), name("FILE"): "rw-r-----"}).validate()


def test_no_ids_lead_out_of_the_logs_folder_or_to_anothers_log():
    random, owners = Random(SEED), {}
    pieces = ["..", ".", "/", "\\", "\0", "%2F", "é", "~", "a" * 300, "/task_id=", "\n"]
    for _ in range(3000):
        ids = tuple("".join(random.choices(pieces, k=random.randrange(4))) for _ in range(3))
        path = log_path(*ids, -1, 1)
        assert [part.partition("=")[0] for part in path.parts] == ["dag_id", "run_id", "task_id", "attempt"]
        assert all(len(part.encode()) <= 255 and part.isprintable() for part in path.parts)
        assert owners.setdefault(path, ids) == ids


@pytest.mark.parametrize("name", ["../key", "{home}/.downwind/key", "link", "folder/key", "..", "", "a\0", "x" * 300])
def test_an_xcom_cannot_name_a_file_outside_its_folder(tmp_path, name):
    settings = Settings({"DOWNWIND_HOME": str(tmp_path)})
    settings.xcom_folder.mkdir(parents=True)
    (settings.state_folder / "key").write_text("hush")
    (settings.xcom_folder / "link").symlink_to(settings.state_folder / "key")
    (settings.xcom_folder / "folder").symlink_to(settings.state_folder)
    with pytest.raises(NotFound):
        json_of(settings, Stored(file=name.format(home=tmp_path)))


def test_an_xcom_cannot_point_its_reader_to_any_other_file(tmp_path):
    (tmp_path / "key.json").write_text('"hush"')
    pointer = serde.envelope("downwind.StoredObject", 1, {"url": f"file://{tmp_path}/key.json", "compression": None})
    with pytest.raises(ValueError, match="did not write"):
        spill.load(Stored(serde.to_text(pointer)))


def test_an_export_is_private_and_is_never_a_spreadsheet(capped, tmp_path):
    refused = capped.cli("variables", "export", tmp_path / "all.CSV")
    assert (refused.returncode, "End it in .json" in refused.stderr) == (1, True)
    assert capped.cli("variables", "export", tmp_path / "all.json").returncode == 0
    assert {path.name: mode(path) for path in tmp_path.iterdir()} == {"all.json": 0o600}
