from tests.support.engine import Engine

SOURCE = """
from airflow.sdk import DAG, task
with DAG("accents"):
    task(lambda: print("Clôture"), task_id="say")()
"""


def test_accents_work_under_a_forced_ascii_locale(tmp_path):
    engine = Engine(tmp_path / "été")
    engine.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    engine.write("clôture.py", SOURCE)
    assert "clôture.py" in engine.cli("check", check=True).stdout
    try:
        engine.start().wait_for_dag("accents")
        assert "Clôture" in engine.trigger("accents").wait().log("say")
    finally:
        engine.kill()
