import json
import logging
from datetime import UTC, datetime

import pytest
import yaml

from downwind.cli import logs, output

NASTY = "[bold]x[/bold] \x1b[2J\x1b]0;title\x07 \x9b31m \u202eabc\r"
ROWS = [{"id": "a", "on": True, "tags": ("x", "y"), "at": datetime(2030, 1, 1, tzinfo=UTC), "none": None}]


@pytest.mark.parametrize("form", ["table", "plain", "json", "yaml"])
def test_text_stays_text(form, capsys):
    output.show([{"name": NASTY}], form)
    printed = capsys.readouterr().out
    assert "[bold]x[/bold]" in printed
    assert printed.replace("\n", "").isprintable()


@pytest.mark.parametrize(("form", "load"), [("json", json.loads), ("yaml", yaml.safe_load)])
def test_data_comes_back_whole_with_scalars_as_text(form, load, capsys):
    output.show([ROWS[0] | {"id": NASTY}], form)
    assert load(capsys.readouterr().out) == [
        {"id": NASTY, "on": "True", "tags": ["x", "y"], "at": "2030-01-01T00:00:00+00:00", "none": None}
    ]
    output.show([], form)
    assert load(capsys.readouterr().out) == []


def test_a_table_keeps_lines_and_plain_keeps_columns(capsys):
    rows = [{"file": "a.py", "note": None, "error": "one\ntwo"}]
    output.show(rows, "table")
    assert capsys.readouterr().out.splitlines() == [
        "file | note | error",
        "=====+======+======",
        "a.py |      | one",
        "     |      | two",
    ]
    output.show(rows, "plain")
    assert capsys.readouterr().out.splitlines()[1].split() == ["a.py", "-", "one\\ntwo"]


def test_a_json_log_entry_is_one_line():
    error = ValueError("bad")
    record = logging.LogRecord("downwind.x", logging.ERROR, "", 1, "a\n%s", ("b",), (ValueError, error, None))
    (line,) = logs._Json().format(record).splitlines()
    assert json.loads(line).items() >= {"level": "error", "event": "a\nb", "exception": "ValueError: bad"}.items()
