"""Keep the latest runs' figures in benchmarks/figures/, and write them into docs/performance.md and its chart."""

import json
import re
import shutil
import textwrap

from benchmarks import chart
from benchmarks.results import LATEST, OURS, ROOT, number, rows

KEPT = ROOT / "benchmarks" / "figures"
PAGE = ROOT / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")
NARROW = 5
"""A lead of fewer times than this is listed with the losses."""

_BLOCK = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.S)


def render(page, runs):
    """The page, with each `<!-- name -->` block filled from the runs. One that has no run is left empty."""
    local = runs["local"]["engines"]
    blocks = {name: _prose(run) + "\n\n" + _beside_airflow(run["engines"]) for name, run in runs.items()}
    blocks |= {"others": _others(local), "losses": _losses(runs)}
    return _BLOCK.sub(
        lambda block: block[1] + (f"\n{text}\n\n" if (text := blocks.get(block[2])) else "") + block[3], page
    )


def _prose(run):
    return textwrap.fill(f"One run on an otherwise idle machine: {run['machine']}. {run.get('note', '')}", 120)


def _beside_airflow(engines):
    rival = next((name for name in engines if name.startswith("Airflow")), None)
    if rival is None:
        return _table(["", OURS], [[measure.title, measure.text(values[OURS])] for measure, values in rows(engines)])
    lines = []
    for measure, values in rows(engines):
        ours, theirs = values[OURS], values.get(rival)
        versus = [measure.text(theirs), _times(measure.lead(ours, theirs))] if theirs else ["", ""]
        lines.append([measure.title, measure.text(ours), *versus])
    return _table(["", OURS, rival, "Better by"], lines)


def _others(engines):
    names = [name for name in engines if name != OURS and not name.startswith("Airflow")]
    if not names:
        return ""
    shared = [(measure, values) for measure, values in rows(engines) if values.keys() >= set(names)]
    head, lines = [""], [[name] for name in names]
    for measure, values in shared:
        head += [measure.title, f"{OURS} is better by"]
        for line, name in zip(lines, names, strict=True):
            line += [measure.text(values[name]), _times(measure.lead(values[OURS], values[name]))]
    return _table(head, lines)


def _losses(runs):
    leads = sorted(
        (measure.lead(values[OURS], value), measure.title + ", on Celery" * (name == "celery"), engine)
        for name, run in runs.items()
        for measure, values in rows(run["engines"])
        for engine, value in values.items()
        if engine != OURS
    )
    narrow = [each for each in leads if each[0] < NARROW] or leads[:1]
    lines = [f"- {title}: {_verdict(lead)} {engine}." for lead, title, engine in narrow]
    return "\n".join(["The losses and the narrowest leads in the figures above:", "", *lines]) if lines else ""


def _verdict(lead):
    if 0.95 < lead < 1.05:
        return "level with"
    return f"{_times(lead)} better than" if lead > 1 else f"**{_times(1 / lead)} worse** than"


def _times(lead):
    return f"{lead:.0f}\N{MULTIPLICATION SIGN}" if lead >= 9.95 else f"{number(lead)}\N{MULTIPLICATION SIGN}"


def _table(head, lines):
    rule = "|---|" + "--:|" * (len(head) - 1)
    first, *rest = ("| " + " | ".join(cells) + " |" for cells in (head, *lines))
    return "\n".join([first, rule, *rest])


def kept_runs():
    return {path.stem: json.loads(path.read_text()) for path in sorted(KEPT.glob("*.json"))}


def main():
    for path in LATEST.glob("*.json"):
        print(f"Keeping {shutil.move(path, KEPT / path.name)}")
    runs = kept_runs()
    PAGE.write_text(render(PAGE.read_text(), runs))
    CHART.write_text(chart.draw(runs["local"]["engines"]))


if __name__ == "__main__":
    main()
