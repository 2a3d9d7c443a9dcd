import os
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from downwind import DAG, task
from downwind.operators.bash import BashOperator, BashSensor
from downwind.operators.empty import SubDagOperator


def bash(task_id, command, **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)


def test_the_result_is_the_last_line(run):
    with DAG("d") as dag:
        bash("last", "echo one; echo two >&2")
        bash("silent", "true")
        bash("processed", "echo 41", output_processor=lambda line: int(line) + 1)
        bash("latin", r"printf 'caf\351'", output_encoding="latin-1")
        bash("undecodable", r"printf '\377'")
        bash("long", f": {'x' * 200_000}; echo fits")
    expected = {"last": "two", "silent": "", "processed": 42, "latin": "café", "undecodable": r"\xff", "long": "fits"}
    assert run(dag).values == expected


def test_exit_codes(run):
    with DAG("d") as dag:
        bash("default_skip", "exit 99")
        bash("listed", "exit 4", skip_on_exit_code=[3, 4])
        bash("zero", "true", skip_on_exit_code=0)
        bash("never", "exit 99", skip_on_exit_code=None)
        bash("fails", "exit 7")
    result = run(dag)
    assert result.having("skipped") == {"default_skip", "listed", "zero"}
    assert result.having("failed") == {"never", "fails"}
    assert "exit code 7" in result.errors["fails"]


def test_environment(run, configure):
    configure(OUTER="outer")
    show = 'echo "$OUTER|$INNER|$AIRFLOW_CTX_TASK_ID"'
    with DAG("d") as dag:
        bash("inherits", show)
        bash("replaces", show, env={"INNER": "{{ dag.dag_id }} $(id)"})
        bash("appends", show, env={"INNER": "inner"}, append_env=True)
        bash("number", show, env={"INNER": 1})
    result = run(dag)
    assert result.values == {
        "inherits": "outer||inherits",
        "replaces": "|d $(id)|replaces",
        "appends": "outer|inner|appends",
    }
    assert "env['INNER'] is of type int" in result.errors["number"]


def test_working_folder(run, tmp_path):
    with DAG("d") as dag:
        bash("temporary", "touch left; pwd")
        bash("given", "pwd", cwd=str(tmp_path))
        bash("missing", "pwd", cwd=str(tmp_path / "absent"))
    result = run(dag)
    assert not os.path.exists(result.values["temporary"])
    assert result.values["given"] == str(tmp_path)
    assert "absent is not a folder" in result.errors["missing"]


def test_a_script_file_is_rendered(run, tmp_path, generation):
    (tmp_path / "greet.sh").write_text('echo "{{ ds }} ${0##*.}"\n')
    with DAG("d", template_searchpath=str(tmp_path), schedule=None) as dag:
        bash("script", "greet.sh")
    day, name = run(dag, logical_date=datetime(2024, 3, 15, tzinfo=UTC)).values["script"].split()
    assert day == "2024-03-15"
    assert (name == "sh") == (generation == 2)


def test_a_timeout_ends_the_command(run, tmp_path):
    with DAG("d") as dag:
        bash("slow", f"echo $$ > {tmp_path}/pid; exec sleep 600", execution_timeout=timedelta(seconds=2))
    assert run(dag).states == {"slow": "failed"}
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.wait_procs([each for each in psutil.Process().children() if each.pid == pid], 30)[1]


def test_decorator_renders_its_own_text_but_not_what_it_was_given(run):
    with DAG("d") as dag:

        @task
        def source():
            return {"text": "{{ 6 * 7 }}"}

        @task.bash
        def echo(given, dag_run):
            return f"echo '{{{{ dag.dag_id }}}} {given['text']} {dag_run.conf['note']}'"

        @task.bash
        def nothing():
            pass

        echo(source()), nothing()
    result = run(dag, conf={"note": "{% raw"})
    assert result.values["echo"] == "d {{ 6 * 7 }} {% raw"
    assert "must return text" in result.errors["nothing"]


def test_sensor(run, tmp_path):
    second_time = f"test -e {tmp_path}/seen || {{ touch {tmp_path}/seen; exit 3; }}"
    with DAG("d", default_args={"poke_interval": 0.01, "retries": 1, "retry_delay": 0}) as dag:
        BashSensor(task_id="waits", bash_command=second_time, retry_exit_code=3)
        BashSensor(task_id="gives_up", bash_command="exit 4", retry_exit_code=3)
    result = run(dag)
    assert result.states == {"waits": "success", "gives_up": "failed"}
    assert [each.try_number for each in result.instances.values()] == [1, 1]


def test_sub_dags_are_refused_with_a_remedy():
    with pytest.raises(NotImplementedError, match="TaskGroup"):
        SubDagOperator(task_id="inner", subdag=None)
