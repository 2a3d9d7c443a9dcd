from tests.support.dags import HEAD
from tests.ui.site import Session

GIVING = """
with DAG("giving") as dag:
    dag.add_result(task(lambda n: f"<b>{n}</b>", task_id="marked").expand(n=[7]))
    task(lambda: "not a result", task_id="other")()
"""


def test_a_runs_page_shows_its_results_as_text(engine):
    run = engine.play("giving", HEAD + GIVING)
    page = Session(engine.url).get(f"/dags/giving/runs/{run.run_id}").text
    results = page.partition("<h3>Results</h3>")[2].partition("</dl>")[0]
    assert "marked[0]" in results
    assert "&lt;b&gt;7&lt;/b&gt;" in results
    assert "not a result" not in page
