import pytest

from downwind.settings import SettingError, Settings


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


def test_a_fernet_key_in_a_secrets_backend_is_refused_rather_than_replaced(load):
    with pytest.raises(SettingError, match="AIRFLOW__CORE__FERNET_KEY_SECRET is not supported"):
        load(AIRFLOW__CORE__FERNET_KEY_SECRET="fernet").validate()
