from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from downwind.core import planning
from downwind.core.cron import Cron
from downwind.core.errors import Invalid
from downwind.core.graph import Graph
from downwind.core.schedules import Bounds, Dates, Every, Interval, Intervals, Once, Relative, SeveralTicks, Ticks
from tests.support.table import dag

FAR = datetime(2100, 1, 1, tzinfo=UTC)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def dates(schedule, start, count):
    plans = planning.plans_between(schedule, utc(start), FAR, FAR)
    return [f"{plan.interval.start:%m-%d %H:%M}" for plan in islice(plans, count)]


@pytest.mark.parametrize("kind", [Ticks, Intervals])
@pytest.mark.parametrize(
    ("expression", "start", "expected"),
    [
        ("30 2 * * *", "2024-03-09", ["03-09 08:30", "03-10 08:30", "03-11 07:30"]),
        ("30 1 * * *", "2024-11-02", ["11-02 06:30", "11-03 07:30", "11-04 07:30"]),
        ("@hourly", "2024-11-03T05:00", ["11-03 05:00", "11-03 06:00", "11-03 07:00", "11-03 08:00", "11-03 09:00"]),
    ],
)
def test_no_day_is_lost_or_doubled_when_the_clocks_change(kind, expression, start, expected):
    assert dates(kind(Cron(expression, "America/Chicago")), start, len(expected)) == expected


def test_without_catch_up_the_generations_name_different_days():
    bounds, now, daily = Bounds(utc("2020-01-01"), None, catchup=False), utc("2024-06-10T08:00"), Cron("@daily")
    assert Intervals(daily).next(None, bounds, now).interval == Interval(utc("2024-06-09"), utc("2024-06-10"))
    assert Ticks(daily).next(None, bounds, now).interval == Interval(utc("2024-06-10"), utc("2024-06-10"))


def test_other_schedules():
    assert dates(Intervals(Every(Relative({"months": 1}))), "2024-01-15", 3) == [
        "01-15 00:00",
        "02-15 00:00",
        "03-15 00:00",
    ]
    assert dates(Once(), "2024-01-15", 3) == ["01-15 00:00"]
    assert dates(Dates((utc("2023-05-05"), utc("2024-05-05"))), "2024-01-01", 3) == ["05-05 00:00"]
    both = SeveralTicks((Ticks(Cron("10 1 * * *")), Ticks(Cron("40 2 * * *"))))
    assert dates(both, "2024-01-01", 3) == ["01-01 01:10", "01-01 02:40", "01-02 01:10"]


def test_a_late_run_keeps_its_date_unless_it_was_overtaken():
    start, minute = utc("2024-01-01"), timedelta(minutes=1)
    graph = Graph(dag(schedule=Ticks(Every(minute)), start_date=start))
    last = Interval(start, start)
    plan = graph.spec.schedule.next(last, graph.bounds, start)
    assert planning.refreshed(plan, graph, last, start + 1.5 * minute).run_after == start + minute
    assert planning.refreshed(plan, graph, last, start + 60 * minute).run_after == start + 60 * minute


@pytest.mark.parametrize("expression", ["every day", "61 * * * *", "0 0 31 2 *"])
def test_a_bad_cron_expression_is_named(expression):
    with pytest.raises(Invalid, match=expression.replace("*", r"\*")):
        Cron(expression).validate()
