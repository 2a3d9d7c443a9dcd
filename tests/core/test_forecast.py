from datetime import timedelta

from downwind.core.executors import CELERY, LOCAL, Executors
from downwind.core.forecast import LEAD, MOST_AT_ONCE, Forecast
from downwind.core.graph import Graph
from downwind.core.messages import Expect
from tests.support.table import START, dag, task

NOON = START + timedelta(hours=12)
ONE = Graph(dag(task("a")))


def test_a_run_is_told_of_once_and_shortly_before_it_is_due():
    forecast = Forecast(Executors())
    forecast.note(ONE, "d.py", NOON)
    assert (forecast.take(START), forecast.next_due) == ([], NOON - LEAD)
    assert forecast.take(NOON - LEAD) == [Expect("d.py", "dag", NOON)]
    forecast.note(ONE, "d.py", NOON)
    assert forecast.next_due is None


def test_a_run_that_was_moved_called_off_or_is_due_already_is_not_told_of():
    for change, now in (
        (lambda forecast: forecast.note(ONE, "d.py", NOON + timedelta(hours=1)), NOON - LEAD),
        (lambda forecast: forecast.forget("dag"), NOON - LEAD),
        (lambda forecast: None, NOON),
    ):
        forecast = Forecast(Executors())
        forecast.note(ONE, "d.py", NOON)
        change(forecast)
        assert forecast.take(now) == []


def test_a_run_is_told_of_with_the_file_that_its_dag_has_by_then():
    forecast = Forecast(Executors())
    forecast.note(ONE, "old.py", NOON)
    forecast.note(ONE, "new.py", NOON)
    assert forecast.take(NOON - LEAD) == [Expect("new.py", "dag", NOON)]


def test_of_a_crowd_a_few_different_files_are_told_of():
    forecast = Forecast(Executors())
    for number in range(100):
        forecast.note(Graph(dag(task("a"), dag_id=f"dag{number:02}")), f"{number // 10}.py", NOON)
    assert [expect.path for expect in forecast.take(NOON - LEAD)] == [f"{n}.py" for n in range(MOST_AT_ONCE)]
    assert forecast.next_due is None


def test_a_dag_that_runs_elsewhere_is_not_told_of():
    forecast = Forecast(Executors((CELERY, LOCAL)))
    forecast.note(ONE, "d.py", NOON)
    forecast.note(Graph(dag(task("a", executor=LOCAL), dag_id="here")), "here.py", NOON)
    assert [expect.dag_id for expect in forecast.take(NOON - LEAD)] == ["here"]
