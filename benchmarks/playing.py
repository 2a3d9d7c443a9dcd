"""Running a DAG, checking from its tasks' own stamps that the work was done, and timing it by them."""

import os
import shutil
import statistics
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tests.support.waiting import until

HERE = Path(__file__).parent
SLOTS = 4 * (os.cpu_count() or 1)
BOTH = {"AIRFLOW__CORE__PARALLELISM": str(SLOTS), "AIRFLOW__CORE__MAX_ACTIVE_TASKS_PER_DAG": "128"}


class Stamp(NamedTuple):
    task_id: str
    map_index: int
    pid: int
    at: float


def equip(engine, *files):
    engine.env |= BOTH
    for file in {HERE / "dags" / "stamps.py", *files}:
        shutil.copy(file, engine.dags)
    engine.env["AIRFLOW__CORE__DAGS_FOLDER"] = str(engine.dags)


def take_stamps(path):
    rows = map(str.split, path.read_text().splitlines())
    path.unlink()
    return [Stamp(task_id, int(index), int(pid), float(at)) for task_id, index, pid, at in rows]


def check(stamps, count, edges, *, isolated=True):
    """When each task ran, having checked that each ran once, after those above it, and in a process of its own."""
    assert len(stamps) == len({stamp[:2] for stamp in stamps}) == count, f"not {count} tasks, each run once"
    assert not isolated or len({stamp.pid for stamp in stamps}) == count, "some tasks shared a process"
    by_task = defaultdict(list)
    for stamp in stamps:
        by_task[stamp.task_id].append(stamp)
    for upper, lower in edges:
        assert by_task[upper] and by_task[lower], f"{upper} or {lower} never ran"
        for first in by_task[upper]:
            for then in by_task[lower]:
                linked = first.map_index == then.map_index or -1 in (first.map_index, then.map_index)
                assert not linked or first.at < then.at, f"{lower} ran before {upper}"
    return sorted(stamp.at for stamp in stamps)


def play(engine, dag_id, count):
    engine.wait_for_dag(dag_id)
    path, run = engine.scratch / f"{dag_id}.stamps", engine.trigger(dag_id)
    # Polling the API meanwhile would slow what is being timed.
    until(lambda: time.sleep(0.1) or (path.exists() and path.read_text().count("\n") >= count), dag_id, 600)
    assert set(run.wait().states.values()) == {"success"}, run.states
    tasks = engine.get(f"/dags/{dag_id}/tasks")["tasks"]
    edges = [(task["task_id"], lower) for task in tasks for lower in task["downstream_task_ids"]]
    return check(take_stamps(path), count, edges)


def hop(times):
    """In milliseconds."""
    return 1000 * statistics.median(later - earlier for earlier, later in pairwise(times))


def rate(times):
    """Tasks a second, of those between the first and the last."""
    return (len(times) - 2) / (times[-1] - times[0])


def time_to_first_task(engine):
    began = time.time()
    return play(engine.start(), "warm_up", 1)[0] - began
