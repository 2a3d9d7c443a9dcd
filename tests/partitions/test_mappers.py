from datetime import UTC, datetime

import pytest

from downwind.core import wire
from downwind.core.partitions.keys import Recipe
from downwind.core.partitions.mappers import (
    AllowedKeyMapper,
    ChainMapper,
    IdentityMapper,
    ProductMapper,
    RollupMapper,
)
from downwind.core.partitions.recipes import made, recipe_of
from downwind.core.partitions.temporal import (
    FanOutMapper,
    StartOfDayMapper,
    StartOfHourMapper,
    StartOfMonthMapper,
    StartOfQuarterMapper,
    StartOfWeekMapper,
)
from downwind.core.partitions.windows import DayWindow, MinimumCount, MonthWindow, QuarterWindow, SegmentWindow, Window

KEY = "2024-12-31T09:30:00"


def as_the_scheduler_has_it(mapper):
    return made(wire.decode(wire.encode(recipe_of(mapper)), Recipe))


@pytest.mark.parametrize(
    ("mapper", "key", "mapped", "date"),
    [
        (StartOfWeekMapper(), KEY, "2024-12-30 (W01)", (2024, 12, 30)),
        (StartOfQuarterMapper(), KEY, "2024-Q4", (2024, 10, 1)),
        (StartOfDayMapper(timezone="Asia/Tokyo"), KEY, "2024-12-31", (2024, 12, 30, 15)),
        (ProductMapper(AllowedKeyMapper(["eu"]), StartOfMonthMapper()), f"eu|{KEY}", "eu|2024-12", (2024, 12, 1)),
        (ChainMapper(StartOfHourMapper(), StartOfDayMapper(input_format="%Y-%m-%dT%H")), KEY, KEY[:10], (2024, 12, 31)),
    ],
)
def test_a_key_is_mapped_and_dated(mapper, key, mapped, date):
    mapper = as_the_scheduler_has_it(mapper)
    assert (mapper.to_downstream(key), mapper.to_partition_date(mapped)) == (mapped, datetime(*date, tzinfo=UTC))


def test_windows_follow_the_calendar_and_the_clocks():
    day = RollupMapper(upstream_mapper=StartOfDayMapper(timezone="America/New_York"), window=DayWindow())
    assert [len(as_the_scheduler_has_it(day).to_upstream(key)) for key in ("2024-03-09", "2024-03-10")] == [24, 23]
    back = FanOutMapper(upstream_mapper=StartOfMonthMapper(), window=MonthWindow(direction="backward"))
    days = as_the_scheduler_has_it(back).to_downstream("2024-03-15T00:00:00")
    assert (days[0], days[-1], len(days)) == ("2024-02-02", "2024-03-01", 29)


def test_a_users_window_needs_a_worker_but_the_mapper_around_it_still_dates_a_key():
    class Weekdays(Window):
        expected_decoded_type = datetime

    recipe = recipe_of(RollupMapper(upstream_mapper=StartOfMonthMapper(), window=Weekdays()))
    assert recipe.needs_worker
    assert made(recipe).to_partition_date("2024-05") == datetime(2024, 5, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: RollupMapper(upstream_mapper=IdentityMapper(), window=QuarterWindow()), "expected_decoded_type"),
        (lambda: FanOutMapper(upstream_mapper=IdentityMapper(), window=SegmentWindow("ab")), "downstream_mapper"),
        (lambda: IdentityMapper(max_downstream_keys=0), "positive"),
        (lambda: MinimumCount(0), "WaitForAll"),
        (lambda: SegmentWindow([]), "at least one"),
        (lambda: recipe_of(IdentityMapper), "an instance"),
    ],
)
def test_a_mapper_that_could_never_work_is_refused(make, words):
    with pytest.raises((TypeError, ValueError), match=words):
        make()
