import re
import subprocess
import sys
from pathlib import Path

import pytest
from airflow.exceptions import AirflowSkipException
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, BaseHook, task

from downwind.core.errors import NotFound
from tests.support.engine import clean_environment

BY_ID = """
def test_by_id(run_dag):
    assert run_dag("greets", variables={"who": "you"}).returned == {"say": "you"}
"""
GREETS = """
from airflow.sdk import DAG, Variable, task
WHO = Variable.get("who", default="nobody")
with DAG("greets"):
    task(lambda: WHO, task_id="say")()
"""


def test_the_manuals_examples_pass_and_leave_nothing_behind(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "testing.md").read_text()
    (tmp_path / "test_manual.py").write_text("\n".join([*re.findall(r"```python\n(.*?)```", manual, re.S), BY_ID]))
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "greets.py").write_text(GREETS)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True)
    assert "4 passed" in done.stdout, done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dags", "test_manual.py"]


def test_stand_ins_steer_branches_and_mappings(run_dag):
    with DAG("steered") as dag:
        task.branch(print, task_id="pick")() >> [EmptyOperator(task_id=arm) for arm in ("left", "right")]
        task.short_circuit(print, task_id="gate")() >> EmptyOperator(task_id="behind")
        items = BashOperator(task_id="items", bash_command="exit 1 {{ conn.absent.host }}")
        task(lambda item: 1 / 0, task_id="each").expand(item=items.output)
        EmptyOperator(task_id="empty")
    results = {"pick": "right", "gate": False, "items": [5, 6], "each": lambda ti: ti.map_index * 10}
    run = run_dag(dag, results=results | {"empty": AirflowSkipException})
    assert {name for name, state in run.states.items() if state != "success"} == {"left", "behind", "empty"}
    assert (run.returned["each[0]"], run.returned["each[1]"]) == (0, 10)
    with pytest.raises(NotFound, match="'typo'"):
        run_dag(dag, results={"typo": 1})


def test_connections_are_given_as_uris_or_fields(run_dag):
    with DAG("connected") as dag:
        task(lambda: [BaseHook.get_connection(name).host for name in "ab"], task_id="hosts")()
    run = run_dag(dag, connections={"a": "http://first", "b": {"conn_type": "http", "host": "second"}})
    assert run.returned == {"hosts": ["first", "second"]}
