from datetime import timedelta
from pathlib import Path

import pytest

import downwind.ui
from downwind.core.assets import AllOf, AnyOf, AssetRef
from downwind.core.cron import Cron
from downwind.core.schedules import Every, Relative, Ticks
from downwind.core.spec import DagSpec
from downwind.core.states import TaskState
from downwind.ui import markup, words


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (Cron("@daily"), "Daily at 00:00 UTC"),
        (Cron("30 6,18 * * MON-FRI", "Europe/Oslo"), "Weekdays at 06:30 and 18:30 Europe/Oslo"),
        (Cron("0 0 * * 1,7", -18000), "Mondays and Sundays at 00:00 UTC-5"),
        (Cron("*/15 * * * *"), "Every 15 minutes"),
        (Cron("5 */4 * * *"), "Every 4 hours at :05"),
        (Cron("@quarterly"), "Quarterly on day 1 at 00:00 UTC"),
        (Cron("@yearly"), "Yearly on 1 January at 00:00 UTC"),
        (Cron("*/7 * * * *"), "Cron */7 * * * *"),
        (Cron("0 0 1 * 1"), "Cron 0 0 1 * 1"),
        (Cron("0 0 * * 5#2"), "Cron 0 0 * * 5#2"),
        (Every(timedelta(minutes=90)), "Every 90 minutes"),
        (Every(Relative({"months": 1})), "Every month"),
    ],
)
def test_a_schedule_in_words(rule, text):
    assert words.schedule(DagSpec(dag_id="d", schedule=Ticks(rule))) == text


def test_assets_in_words():
    condition = AnyOf((AssetRef("a"), AllOf((AssetRef("b"), AssetRef(uri="s3://c")))))
    assert words.schedule(DagSpec(dag_id="d", asset_condition=condition)) == "On a or (b and s3://c)"


def test_durations_round_into_the_next_unit():
    spans = (0.0123, 0.9999, 59.7, 3599.9, 200_000)
    assert list(map(words.duration, spans)) == ["12 ms", "1.0 s", "1 min 00 s", "1 h 00 min", "2 d 7 h"]


@pytest.mark.parametrize("state", TaskState)
def test_each_state_has_a_name_a_glyph_and_a_hue(state):
    folder = Path(downwind.ui.__file__).parent
    assert state in words.STATES
    assert f'"{state}":' in (folder / "templates/icons.html").read_text()
    assert f".{state}" in (folder / "static/theme.css").read_text()


def test_the_users_innermost_frame_is_found_among_a_librarys():
    trace = """Traceback (most recent call last):
  File "/dags/a.py", line 3, in outer
    inner()
  File "/dags/a.py", line 9, in inner
    json.loads(text)
    ^^^^^^^^^^^^^^^^
  File "/usr/lib/python3.11/json/decoder.py", line 355, in raw_decode
    raise JSONDecodeError
JSONDecodeError"""
    assert markup.own_frame(trace) == 'File "/dags/a.py", line 9, in inner\n  json.loads(text)'
