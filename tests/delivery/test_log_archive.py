import glob

import pytest

from downwind.sdk import config
from downwind.sdk.log_archive import LogArchive
from downwind.settings import SettingError, Settings
from tests.support.waiting import until

CHATTY = """
    import os, time
    from pathlib import Path
    from airflow.sdk import DAG, task

    def linger(context):
        while not Path(os.environ["SCRATCH"], "open").exists():
            time.sleep(0.02)
        print("the callback has spoken")

    with DAG("chatty"):
        @task(retries=1, retry_delay=0)
        def flaky(n, ti):
            print(f"index {n} in try {ti.try_number}")
            assert ti.try_number == 2

        @task(on_success_callback=linger)
        def last():
            print("the task has spoken")

        flaky.expand(n=[0, 1]) >> last()
"""


def archiving(folder, delete):
    values = {"REMOTE_LOGGING": "True", "REMOTE_BASE_LOG_FOLDER": folder, "DELETE_LOCAL_LOGS": str(delete)}
    return {f"AIRFLOW__LOGGING__{name}": value for name, value in values.items()}


def logs_in(folder):
    names = glob.glob("dag_id=*/**/*.log", root_dir=folder, recursive=True)  # `Path.glob` fails if a folder goes.
    return {name: (folder / name).read_text() for name in names}


@pytest.mark.parametrize("site", ["remote"], indirect=True)
def test_every_try_is_archived_despite_an_outage_and_a_crash_and_can_still_be_read(site):
    archive, local = site.scratch / "archive", site.home / ".downwind/logs"
    archive.touch()  # A file in the way of the folder is an outage.
    site.env |= archiving(f"file://{archive}", delete=True) | {"AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME": "0"}
    site.start().add("chatty", CHATTY)
    run = site.trigger("chatty", dag_run_id="r").wait_for("last", "success")
    until(lambda: f"Logs could not be archived to file://{archive}" in site.output, lambda: site.output)
    assert len(logs_in(local)) == 5

    site.component("scheduler").kill()
    archive.unlink()
    until(lambda: len(glob.glob("**/*.log", root_dir=local, recursive=True)) == 1, lambda: site.output)
    last = "dag_id=chatty/run_id=r/task_id=last/attempt=1.log"
    assert list(logs_in(local)) == [last]
    (site.scratch / "open").touch()
    until(lambda: not list((local / "dag_id=chatty").iterdir()), lambda: site.output)
    stored = logs_in(archive)
    assert len(stored) == 5 and "the task has spoken" in stored[last] and "the callback has spoken" in stored[last]

    said = site.get(f"{run.path}/taskInstances/flaky/logs/1", map_index=1)["content"]
    assert "index 1 in try 1" in [line["event"] for line in said]
    assert "index 0 in try 2" in site.cli("tasks", "logs", "chatty", "flaky", "--map-index", "0").stdout
    assert "the callback has spoken" in site.http.get(f"{site.url}/dags/chatty/runs/r/tasks/last").text
    assert site.http.get(f"{site.url}/ui/logs/chatty/r/last/-1/1/whole").text == stored[last]


@pytest.fixture
def folders(tmp_path, monkeypatch):
    for name, value in (archiving(f"file://{tmp_path}/archive", delete=False) | {"DOWNWIND_HOME": tmp_path}).items():
        monkeypatch.setenv(name, str(value))
    config.reset()
    yield tmp_path / ".downwind/logs", tmp_path / "archive"
    config.reset()


@pytest.mark.parametrize(
    ("before", "after"), [(None, "a\nb\n"), ("a", "a\nb\n"), ("a\nb\n", "a\nb\n"), ("other\n", "other\na\nb\n")]
)
def test_storing_twice_loses_and_repeats_nothing(folders, before, after):
    name = "dag_id=d/run_id=manual__2025-01-01T00:00:00+00:00%2F/task_id=t/attempt=1.log"
    for folder, text in zip(folders, ("a\nb\n", before), strict=True):
        if text:
            (folder / name).parent.mkdir(parents=True)
            (folder / name).write_text(text)
    for _ in range(2):
        assert LogArchive().store([name, "dag_id=gone/attempt=1.log"]) == []
    assert list(map(logs_in, folders)) == [{name: "a\nb\n"}, {name: after}]
    assert (LogArchive().restore(name), LogArchive().restore("dag_id=gone/attempt=1.log")) == (True, False)
    assert logs_in(folders[0] / ".restored") == {name: after}


@pytest.mark.parametrize(
    ("folder", "more", "named"),
    [
        ("", {}, "remote_base_log_folder is ''"),
        ("cloudwatch://arn:aws:logs:group", {}, "cloudwatch://"),
        ("s3://key:secret@bucket", {}, "has a login in it"),
        ("wasb-logs", {}, "wasb-logs"),
        ("s3://bucket", {"AIRFLOW__LOGGING__ENCRYPT_S3_LOGS": "True"}, "ENCRYPT_S3_LOGS is not supported"),
    ],
)
def test_other_kinds_of_remote_logging_are_refused_by_name(tmp_path, folder, more, named):
    with pytest.raises(SettingError, match=named):
        Settings({"DOWNWIND_HOME": str(tmp_path), **archiving(folder, delete=False), **more}).validate()
