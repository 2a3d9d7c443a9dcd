import tempfile
from pathlib import Path

import pytest

from downwind.sdk.discovery import Listing
from downwind.settings import SettingError, Settings
from downwind.worker.first_start import settle_generation


@pytest.fixture
def load(tmp_path):
    def load_(airflow_cfg=None, downwind_cfg=None, **environment):
        for name, text in (("airflow.cfg", airflow_cfg), ("downwind.cfg", downwind_cfg)):
            if text is not None:
                (tmp_path / name).write_text(text, "utf-8", newline="")
        return Settings({"AIRFLOW_HOME": str(tmp_path), **environment})

    return load_


def test_the_environment_beats_our_file_which_beats_airflows(load):
    assert load("[core]\nparallelism = 1").parallelism == 1
    assert load(downwind_cfg="[core]\nparallelism = 2").parallelism == 2
    assert load(AIRFLOW__CORE__PARALLELISM="3").parallelism == 3


def test_airflows_file_cannot_open_us_to_the_network_or_move_our_logs(load):
    settings = load("[api]\nhost = 0.0.0.0\n[logging]\nbase_log_folder = /elsewhere\n[webserver]\nweb_server_port = 9")
    assert (settings.host, settings.logs_folder.parent, settings.port) == ("127.0.0.1", settings.state_folder, 9)


def test_a_file_saved_on_windows_reads_the_same(load):
    settings = load("\ufeff[core]\r\n\r\ndags_folder = /données/my dags \r\nsensitive_var_conn_names = 100%%\r\n")
    assert (str(settings.dags_folder), settings.sensitive_names) == ("/données/my dags", ("100%",))


def test_a_bad_value_is_named_with_its_place(load):
    with pytest.raises(SettingError, match=r"\[core\] parallelism in .*airflow.cfg is 'many': write a whole number"):
        load("[core]\nparallelism = many").validate()


def test_a_secret_may_come_from_a_command_and_reaches_no_worker(load):
    settings = load(AIRFLOW__CORE__FERNET_KEY_CMD="echo one,two", DOWNWIND_DATABASE_URL="sqlite:///x", KEPT="yes")
    assert settings.fernet_key == ("one", "two")
    assert settings.worker_environment().keys() == {"AIRFLOW_HOME", "DOWNWIND_HOME", "KEPT"}


def test_a_generations_flag_reaches_only_dags_of_the_airflow_that_set_it(load):
    written_by_3 = load("[api]\nport = 8080\n[scheduler]\ncatchup_by_default = False")
    assert [written_by_3.generation_flag(Settings.catchup_by_default, only) for only in (2, 3, None)] == [
        True,
        False,
        False,
    ]
    written_by_2 = load("[webserver]\nweb_server_port = 8080\n[scheduler]\ncatchup_by_default = True")
    assert [written_by_2.generation_flag(Settings.catchup_by_default, only) for only in (2, 3, None)] == [
        True,
        False,
        True,
    ]


def test_recording_a_setting_keeps_the_users_text(load):
    settings = load(downwind_cfg="# Mine.\n[core]\nparallelism = 2\n")
    settings.sources.record("airflow_generation", "2", "Why.")
    assert settings.sources.own_path.read_text().startswith("# Mine.\n[core]\nparallelism = 2\n")
    assert (load().airflow_generation, load().parallelism) == (2, 2)


@pytest.mark.parametrize("blank", ["airflow_generation =", "Airflow_Generation:  "])
def test_recording_a_setting_fills_in_its_blank_line(load, blank):
    load(downwind_cfg=f"[downwind]\n{blank}\nstop_grace = 5\n[other]\nairflow_generation = mine\n").record_generation(2)
    assert (load().airflow_generation, load().stop_grace) == (2, 5)
    assert load().sources.find("other", "airflow_generation").text == "mine"


def test_recording_a_setting_follows_a_link_to_another_disk(load, tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as elsewhere:
        Path(elsewhere, "shared.cfg").write_text("[core]\nparallelism = 2\n")
        (tmp_path / "downwind.cfg").symlink_to(Path(elsewhere, "shared.cfg"))
        load().record_generation(2)
        assert (load().airflow_generation, load().parallelism) == (2, 2)
        assert (tmp_path / "downwind.cfg").is_symlink()


def test_two_that_record_a_setting_at_once_both_succeed_and_keep_the_file_private(load, tmp_path, monkeypatch):
    first, file = load(downwind_cfg="[core]\nparallelism = 2\n"), tmp_path / "downwind.cfg"
    file.chmod(0o600)

    def be_overtaken(draft, *text):
        monkeypatch.undo()
        load().record_generation(2)
        draft.write_text(*text)

    monkeypatch.setattr(Path, "write_text", be_overtaken)
    first.record_generation(2)
    assert (load().airflow_generation, load().parallelism, file.stat().st_mode & 0o777) == (2, 2, 0o600)
    assert list(tmp_path.iterdir()) == [file]


def test_a_generation_that_was_chosen_while_a_worker_waited_for_dags_stands(load):
    of_worker = load()
    assert of_worker.airflow_generation is None
    load().record_generation(2)
    settle_generation(of_worker, Listing())
    assert (of_worker.airflow_generation, load().airflow_generation) == (2, 2)


@pytest.mark.parametrize(("host", "shown"), [("::", "localhost"), ("10.0.0.1", "10.0.0.1"), ("fd00::1", "[fd00::1]")])
def test_the_base_url_is_one_that_a_browser_takes(load, host, shown):
    assert load(AIRFLOW__API__HOST=host).base_url == f"http://{shown}:8080"


def test_a_fernet_key_in_a_secrets_backend_is_refused_rather_than_replaced(load):
    with pytest.raises(SettingError, match="AIRFLOW__CORE__FERNET_KEY_SECRET is not supported"):
        load(AIRFLOW__CORE__FERNET_KEY_SECRET="fernet").validate()


@pytest.mark.parametrize("address", ["api:8080", "http://", "http://api:port/", "http://me:secret@api/execution/"])
def test_an_address_that_no_worker_could_call_is_refused(load, address):
    assert load(AIRFLOW__CORE__EXECUTION_API_SERVER_URL="https://[fd00::1]:80/a/,http://api").execution_servers[1]
    with pytest.raises(SettingError, match="write an address such as"):
        load(AIRFLOW__CORE__EXECUTION_API_SERVER_URL=address).validate()
