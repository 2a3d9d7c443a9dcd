"""What each figure means, and a run's figures as JSON."""

import json
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.postgres import find_programs

ROOT = Path(__file__).parent.parent
LATEST = ROOT / ".bench"
OURS = "Downwind"


class Measure(NamedTuple):
    title: str
    unit: str

    @property
    def more_is_better(self):
        return self.unit == "tasks/s"

    def lead(self, ours, theirs):
        """How many times better our figure is."""
        return ours / theirs if self.more_is_better else theirs / ours

    def text(self, value):
        return f"{number(value)} {self.unit}"


MEASURES = {
    "chain": Measure("Hop in a chain of 50", "ms"),
    "fan_out": Measure("200 tasks side by side", "tasks/s"),
    "large_xcom": Measure("Hop with a 1 MB XCom", "ms"),
    "top_level_variable": Measure("Hop with a top-level Variable", "ms"),
    "postgres_provider": Measure("Hop with the postgres provider", "ms"),
    "amazon_provider": Measure("Hop with the amazon provider", "ms"),
    "task_groups": Measure("200 tasks in nested groups", "tasks/s"),
    "mapped_group": Measure("A group mapped over 100 items", "tasks/s"),
    "start": Measure("First start to first task", "s"),
    "memory": Measure("Memory at rest", "MB"),
    "history_start": Measure("Long history: restart to first task", "s"),
    "history_chain": Measure("Long history: hop", "ms"),
    "history_api": Measure("Long history: API list of tasks", "ms"),
    "history_cli": Measure("Long history: CLI view of a run", "ms"),
}


def number(value):
    return f"{value:,.0f}" if value >= 19.95 else f"{value:.1f}"


def named(program, package):
    """A rival, with the version that its environment has."""
    code = f"from importlib.metadata import version; print(version('{package}'))"
    version = subprocess.check_output([program.with_name("python"), "-c", code], text=True).strip()
    return f"{package.removeprefix('apache-').title()} {version}"


def rows(engines):
    """Each measure that we took, with the figure of each engine that has one."""
    for key, measure in MEASURES.items():
        if key in engines[OURS]:
            yield measure, {name: figures[key] for name, figures in engines.items() if key in figures}


def report(name, engines):
    """Print each engine's figures, and keep them as the latest run of that name."""
    for measure, values in rows(engines):
        print(measure.title)
        for engine, value in values.items():
            lead = "" if engine == OURS else f"{measure.lead(values[OURS], value):8.1f}x"
            print(f"    {engine:28}{measure.text(value):>14}{lead}")
    LATEST.mkdir(exist_ok=True)
    rounded = {engine: {key: round(value, 3) for key, value in figures.items()} for engine, figures in engines.items()}
    path = LATEST / f"{name}.json"
    path.write_text(json.dumps({"machine": _machine(), "engines": rounded}, indent=2) + "\n")
    print(f"Written to {path.relative_to(ROOT)}")


def _machine():
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model, megahertz = (re.search(rf"^{field}\s*: (.+)", cpuinfo, re.M) for field in ("model name", "cpu MHz"))
    processor = (model[1] if model else platform.machine()) + (
        f" at {float(megahertz[1]) / 1000:.1f} GHz" if megahertz else ""
    )
    postgres = subprocess.check_output([find_programs() / "postgres", "--version"], text=True).split()[2]
    return (
        f"{os.cpu_count()} cores ({processor}), {psutil.virtual_memory().total / 2**30:.0f} GB of memory, "
        f"Linux {platform.release().partition('-')[0]}, Python {platform.python_version()} and PostgreSQL {postgres}"
    )
