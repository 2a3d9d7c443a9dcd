"""The benchmark refuses work that was not done, and the manual shows the figures that were kept."""

from xml.etree import ElementTree

import pytest

from benchmarks import chart, page
from benchmarks.playing import Stamp, check, hop, rate

A, B, C = Stamp("a", -1, 10, 1.0), Stamp("b", -1, 11, 1.25), Stamp("c", -1, 12, 1.5)
EDGES = [("a", "b"), ("b", "c")]


def test_sound_work_is_timed():
    times = check([C, A, B], 3, EDGES)
    assert (hop(times), rate(times)) == (250, 2)


@pytest.mark.parametrize(
    ("stamps", "complaint"),
    [
        ([A, B], "each run once"),
        ([A, B, B._replace(pid=13)], "each run once"),
        ([A, B, C._replace(pid=10)], "shared a process"),
        ([A, B, C._replace(at=1.1)], "c ran before b"),
        ([A, B, C._replace(task_id="d")], "never ran"),
    ],
)
def test_unsound_work_is_refused(stamps, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check(stamps, 3, EDGES)


def test_the_page_and_its_chart_show_the_kept_figures():
    """If not, run `make bench-page`."""
    runs, text = page.kept_runs(), page.PAGE.read_text()
    assert page.render(text, runs) == text
    assert chart.draw(runs["local"]["engines"]) == page.CHART.read_text()


def test_a_loss_is_told_whichever_way_the_measure_runs():
    engines = {"Downwind": {"chain": 4, "fan_out": 100}, "R&D <1>": {"chain": 2, "fan_out": 300}}
    text = page.render("<!-- losses -->\n<!-- end -->", {"local": {"machine": "", "engines": engines}})
    assert "Hop in a chain of 50: **2.0\N{MULTIPLICATION SIGN} worse** than R&D" in text
    assert "side by side: **3.0\N{MULTIPLICATION SIGN} worse** than R&D" in text
    assert "R&D <1>" in ElementTree.fromstring(chart.draw(engines)).itertext()
