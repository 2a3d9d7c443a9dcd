"""Run very many tasks while their files are edited, and check that nothing grows or slows.

python -m tests.endurance.soak [--tasks N] [--database sqlite|postgres]
"""

import statistics
import sys
import threading
import time
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

from tests.endurance.rig import arguments, own_memory, rig
from tests.support.dags import HEAD, noted
from tests.support.waiting import until

STAGES = 10
"""The first is the warm-up."""
MOST_GROWTH, MOST_SLOWING = 1.10, 1.25
COMPONENTS = ("scheduler", "api", "worker")

LOAD = """
from airflow.sdk import BaseOperator, Variable
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger

class Defers(BaseOperator):
    def execute(self, context):
        self.defer(trigger=TimeDeltaTrigger(timedelta()), method_name="resume", timeout=timedelta(days=1))
    def resume(self, context, event):
        pass

@task
def add(number):
    return number + 1

@task(retries=1, retry_delay=timedelta(), on_retry_callback=print)
def stumbles(ti):
    assert ti.try_number > 1
    Variable.set("latest", ti.run_id)
    return list(range(20))

@task(outlets=[Asset("total")], execution_timeout=timedelta(days=1))
def total(numbers):
    return sum(numbers)

with DAG("chain", dagrun_timeout=timedelta(days=1), doc_md=f"Edition {EDITION}"):
    number = 0
    for _ in range(25):
        number = add(number)

with DAG("fan", on_success_callback=print, default_args={"owner": f"editor {EDITION}"}):
    total(add.expand(number=stumbles())) >> Defers(task_id="defers")

with DAG("consumer", schedule=[Asset("total")]):
    add(0)
"""
TASKS_IN_A_PAIR = 25 + 23
HOPS = 100
PROBE = f"""
with DAG("probe"):
    @task
    def hop(_):
        note("hops", time.monotonic())
    previous = None
    for _ in range({HOPS}):
        previous = hop(previous)
"""


class Sample(NamedTuple):
    tasks: int
    memory: dict[str, int]
    """By process, the bytes that no file backs."""
    descriptors: int
    processes: int
    hop: float
    cost: float
    """The CPU seconds of a hop in the scheduler and the supervisor, which a busy machine changes less."""

    def __str__(self):
        memory = ", ".join(f"{name} {size / 1e6:.1f}" for name, size in self.memory.items())
        counts = f"{self.descriptors} descriptors, {self.processes} processes"
        hop = f"hop {self.hop * 1000:.1f} ms ({self.cost * 1000:.1f} of CPU)"
        return f"{self.tasks:>7} tasks: {sum(self.memory.values()) / 1e6:.1f} MB ({memory}), {counts}, {hop}"


class Soak:
    def __init__(self, engine):
        self.engine = engine
        self.tasks = 0
        self._editions = count()

    def run(self, tasks):
        """Yields a sample after each stage."""
        self.engine.start().add("probe", HEAD + PROBE)
        self._edit()
        self.engine.wait_for_dag("consumer")
        for stage in range(1, STAGES + 1):
            with self._editing():
                while self.tasks < tasks * stage // STAGES:
                    self._play(pairs=5)
            yield self._sample()

    def _play(self, pairs):
        for run in [self.engine.trigger(dag_id) for _ in range(pairs) for dag_id in ("chain", "fan")]:
            while (state := run.state) in ("queued", "running"):
                time.sleep(0.2)
            assert state == "success", f"{run.path}: {run.states}"
        assert run.tasks
        self.tasks += pairs * TASKS_IN_A_PAIR

    def _edit(self):
        """Saves in place, as most editors do. Each edit makes new versions, and one file comes as another goes."""
        edition, dags = next(self._editions), self.engine.dags
        (dags / "load.py").write_text(f"{HEAD}\nEDITION = {edition}\n{LOAD}")
        (dags / f"passing_{edition % 20}.py").write_text(
            f"{HEAD}\ndag = DAG('passing_{edition % 20}'" + ("" if edition % 3 == 0 else ")")
        )
        (dags / f"passing_{(edition - 2) % 20}.py").unlink(missing_ok=True)

    @contextmanager
    def _editing(self):
        stop = threading.Event()

        def edit():
            while not stop.wait(1):
                self._edit()

        editor = threading.Thread(target=edit)
        editor.start()
        try:
            yield
        finally:
            stop.set()
            editor.join()

    def _sample(self):
        engine = self.engine
        (engine.scratch / "hops").unlink(missing_ok=True)
        processes = {name: engine.component(name) for name in COMPONENTS}
        spent = _cpu_seconds(processes["scheduler"], processes["worker"])
        probe = engine.trigger("probe")
        while probe.state != "success":
            time.sleep(0.5)
        cost = (_cpu_seconds(processes["scheduler"], processes["worker"]) - spent) / HOPS
        hop = statistics.median(after - before for before, after in pairwise(map(float, noted(engine, "hops"))))
        engine.http.close()
        until(lambda: time.sleep(0.5) or len(processes["worker"].children(recursive=True)) == 1, "the worker to idle")
        processes["root"] = processes["worker"].children()[0]
        memory = {name: own_memory(one) for name, one in processes.items()}
        descriptors = sum(one.num_fds() for one in processes.values())
        return Sample(self.tasks, memory, descriptors, len(engine.processes()), hop, cost)


def _cpu_seconds(*processes):
    return sum(int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) for process in processes) / 1e9


def faults(samples):
    """The least of three samples stands for each end, as a parse or another program may disturb one."""
    early, late = samples[:3], samples[-3:]
    if (growth := sum(late[-1].memory.values()) / sum(early[0].memory.values())) >= MOST_GROWTH:
        yield f"Memory grew by {growth - 1:.0%}."
    for figure, allowance in (("descriptors", 1), ("processes", 1), ("hop", MOST_SLOWING)):
        before, after = (min(getattr(sample, figure) for sample in end) for end in (early, late))
        if after > before * allowance:
            yield f"The {figure} went from {before:g} to {after:g}."


def main():
    options, samples = arguments(__doc__, tasks=200_000), []
    with rig(options.database) as (engine, _):
        for sample in Soak(engine).run(options.tasks):
            print(sample, flush=True)
            samples.append(sample)
        troubles = [line for line in engine.output.splitlines() if "Traceback" in line or "Starting it again" in line]
        if found := [*faults(samples), *troubles]:
            sys.exit("\n".join(found))
        print("Nothing grew or slowed.")


if __name__ == "__main__":
    main()
