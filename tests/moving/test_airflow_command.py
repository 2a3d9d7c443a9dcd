import os
import subprocess


def airflow(folder, *words, **more):
    return subprocess.run([folder / "airflow", *words], env=os.environ | more, capture_output=True, text=True)


def test_it_runs_downwind_once_installed(downwind, tmp_path):
    downwind("airflow-command", "install", "--folder", tmp_path)
    in_task = airflow(tmp_path, "variables", "set", "k", "lost", AIRFLOW_CTX_DAG_ID="d")
    assert in_task.returncode == 1 and "REST API" in in_task.stderr and not downwind.home.exists()
    assert airflow(tmp_path, "variables", "set", "k", "two words").returncode == 0
    assert downwind("variables", "get", "k") == "two words\n"
    assert airflow(tmp_path, "pools", "get", "none").returncode == 1
    assert airflow(tmp_path, "version").stdout.startswith("3.")
    downwind("airflow-command", "remove", "--folder", tmp_path)
    assert not (tmp_path / "airflow").exists()


def test_airflows_own_command_is_left_alone(downwind, tmp_path):
    (tmp_path / "airflow").write_text("theirs")
    for verb in ("install", "remove"):
        assert "is not Downwind's" in downwind.refused("airflow-command", verb, "--folder", tmp_path)
    assert (tmp_path / "airflow").read_text() == "theirs"
