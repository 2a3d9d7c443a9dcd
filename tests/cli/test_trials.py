"""`dags test`, `tasks test` and `tasks render`."""

import pytest

PIPELINE = """
from airflow.sdk import DAG, Variable, task
from airflow.providers.standard.operators.bash import BashOperator

with DAG("pipe", schedule="@daily", params={"who": "nobody"}, default_args={"retries": 1}):
    @task
    def numbers(dag_run=None):
        print("secret:", Variable.get("db_password", "unset"))
        Variable.set("left_behind", "1")
        if dag_run.conf.get("fail"):
            raise ValueError("asked to fail")
        return [10, "x" * 70_000]

    @task
    def show(item):
        print("got", len(str(item)))

    greet = BashOperator(task_id="greet", bash_command="echo hi {{ params.who }} on {{ ds }} $WHERE")
    show.expand(item=numbers()) >> greet
"""


@pytest.fixture
def pipe(idle):
    idle.engine.write("z.py", PIPELINE)
    idle.engine.write("a.py", "import airflow, os  # dag\nos._exit(9)")
    return idle


def test_a_dag_is_tried_without_loading_other_files_or_leaving_anything(pipe):
    before = set(pipe.engine.home.rglob("*"))
    pipe.engine.env["AIRFLOW_VAR_DB_PASSWORD"] = "hunter2hunter2"
    said = pipe("dags", "test", "pipe", "2024-05-06", "-c", '{"who": "you"}', "--show-dagrun")
    assert "hi you on 2024-05-06" in said and "secret: ***" in said and '"numbers" -> "show"' in said
    assert set(pipe.engine.home.rglob("*")) == before


def test_a_failure_sets_the_status(pipe):
    said = pipe("dags", "test", "pipe", "-c", '{"fail": true}', status=1)
    assert "ValueError: asked to fail" in said and "upstream_failed" in said
    assert "INFO - hi" not in pipe("dags", "test", "pipe", "--mark-success-pattern", "gre+t")


def test_a_dag_that_is_not_found_is_explained(idle, tmp_path):
    idle.engine.write("z.py", PIPELINE)
    idle.engine.write("b.py", "from airflow.sdk import DAG\nDAG('broken', schedule=oops)")
    assert "NameError: name 'oops'" in idle("dags", "test", "broken", status=1)
    assert "Did you mean 'pipe'?" in idle("dags", "test", "pip", status=1)
    (tmp_path / "elsewhere.py").write_text(PIPELINE.replace('"pipe"', '"far"'))
    assert "far succeeded" in idle("dags", "test", "far", "-f", str(tmp_path / "elsewhere.py"))


def test_one_task_runs_alone(pipe):
    said = pipe(
        "tasks", "test", "pipe", "greet", "2024-05-06", "-t", '{"who": "me"}', "--env-vars", '{"WHERE": "here"}'
    )
    assert "INFO - hi me on 2024-05-06 here" in said and "secret" not in said
    assert "echo hi nobody on 2024-05-06" in pipe("tasks", "render", "pipe", "greet", "2024-05-06")
    assert "--map-index" in pipe("tasks", "test", "pipe", "show", status=1)
    assert "Did you mean 'greet'?" in pipe("tasks", "render", "pipe", "gret", status=1)


def test_a_task_tried_in_a_real_run_sees_its_values_and_changes_none(live):
    run = live.engine.play(
        "pipe", PIPELINE, dag_run_id="real", conf={"who": "them"}, logical_date="2024-01-02T00:00:00Z"
    )
    before = run.tasks
    said = live("tasks", "test", "pipe", "show", "real", "--map-index", "1")
    assert "got 70000" in said and "got 2" not in said
    assert "echo hi them on 2024-01-02" in live("tasks", "render", "pipe", "greet", "2024-01-02")
    assert run.tasks == before and len(run.xcom("numbers")[1]) == 70_000


def test_the_debugger_opens_where_a_task_failed(idle):
    source = """
        from airflow.sdk import DAG, task
        with DAG("d"):
            @task(retries=3)
            def t(n):
                clue = n * 7
                raise ValueError
            t.expand(n=[6])
    """
    idle.engine.write("d.py", source)
    said = idle("tasks", "test", "d", "t", "--map-index", "0", "-m", input="p clue\nc\n", status=1)
    assert said.count("(Pdb) 42") == 1
