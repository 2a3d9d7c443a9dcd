"""Kill or stop parts of a busy engine at random moments, and audit it from what the tasks themselves wrote down.

python -m tests.endurance.kills [--kills N] [--seed N] [--database sqlite|postgres]
"""

import json
import random
import signal
import statistics
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from itertools import pairwise
from typing import NamedTuple

import psutil
import requests
from sqlalchemy import select

from downwind.settings import Settings
from downwind.store import tables
from downwind.store.database import Database
from tests.endurance.rig import arguments, rig
from tests.support import invariants
from tests.support.dags import HEAD, noted
from tests.support.waiting import until

VICTIMS = ("scheduler", "worker", "everything", "api", "standalone", "agent", "stop")
"""An agent is any process under the worker: a task, a parse, a warm parent or the triggerer.

A stop is SIGTERM to `standalone`, which is then started again. All the others get SIGKILL.
"""
HARMFUL = ("worker", "everything", "agent")
"""Killing any other must fail no task."""

LOAD = """
import json
from airflow.sdk import BaseOperator, PokeReturnValue, Variable, get_current_context
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger

def work(step="execute"):
    ti = get_current_context()["ti"]
    launch = [ti.dag_id, ti.run_id, ti.task_id, ti.map_index, ti.try_number, step, ti.queued_dttm.timestamp()]
    note("marks", json.dumps([*launch, time.time()]))
    time.sleep(0.04)

def call_back(context):
    note("callbacks", context["run_id"])

class Defers(BaseOperator):
    def execute(self, context):
        work()
        self.defer(trigger=TimeDeltaTrigger(timedelta(seconds=0.1)), method_name="resume")
    def resume(self, context, event):
        work("resume")

@task
def add(number):
    work()
    return number + 1

@task
def spread():
    work()
    Variable.set("spread", "yes")
    return [1, 2, 3]

@task
def total(numbers):
    work()
    return sum(numbers)

@task.sensor(mode="reschedule", poke_interval=0.1)
def poke(task_reschedule_count):
    work(f"poke {task_reschedule_count}")
    return PokeReturnValue(is_done=task_reschedule_count > 0)

COMMON = {"default_args": {"retries": 1000, "retry_delay": timedelta(0)}, "start_date": datetime(2024, 1, 1)}
BUSY = COMMON | {"schedule": SCHEDULE, "max_active_runs": 1, "catchup": False}
with DAG("chain", **BUSY):
    add.override(task_id="last", on_success_callback=call_back)(add(add(add(0))))
with DAG("fan", **BUSY):
    total.override(task_id="last", outlets=[Asset("sum")])(add.expand(number=spread()))
with DAG("waits", **BUSY):
    Defers(task_id="defers") >> poke()
with DAG("consumer", schedule=[Asset("sum")], **COMMON):
    add(0)
with DAG("manual", **COMMON):
    add(0)
"""
RESULTS = {"chain": "4", "fan": "9"}


class Mark(NamedTuple):
    """What a task writes down as it begins."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    try_number: int
    step: str
    queued_at: float
    at: float


class Kill(NamedTuple):
    victim: str
    began: float
    ended: float


class Campaign:
    def __init__(self, engine, seed, postgres=None):
        """With `postgres`, that server is among the victims."""
        self.engine, self.postgres = engine, postgres
        self.chance = random.Random(seed)
        self.kills, self.accepted = [], []
        self.resumed = defaultdict(list)
        """By victim, the seconds until a task began that was dispatched afterwards, or until the API answered."""
        self._marks, self._read = [], 0

    def run(self, count):
        """Returns the violations."""
        self._schedule("@continuous")
        self.engine.start().wait_for_dag("manual")
        until(self.marks, lambda: self.engine.output)
        victims = [*VICTIMS, *(["postgres"] if self.postgres else [])]
        rounds = (victim for _ in range(count) for victim in self.chance.sample(victims, len(victims)))
        is_calm = True
        for _, victim in zip(range(count), rounds, strict=False):
            if is_calm:
                self._trigger()
            time.sleep(self.chance.uniform(0, 0.5))
            began = time.time()
            self._kill(victim)
            self.kills.append(Kill(victim, began, time.time()))
            if is_calm := self.chance.random() < 0.8:  # The others are followed by a kill in the middle of recovery.
                self._await_recovery(self.kills[-1])
        self._schedule(None)
        with closing(Database(Settings(self.engine.env))) as database:
            with suppress(AssertionError):
                until(lambda: self._is_quiet(database))
            return [*invariants.violations(database, quiet=True), *Audit(self, database).violations()]

    def marks(self):
        with (self.engine.scratch / "marks").open("ab+") as file:
            file.seek(self._read)
            whole = b"".join(file.read().rpartition(b"\n")[:2])
        self._read += len(whole)
        self._marks += (Mark(*json.loads(line)) for line in whole.splitlines())
        return self._marks

    def _schedule(self, schedule):
        self.engine.write("load.py", f"{HEAD}\nSCHEDULE = {schedule!r}\n{LOAD}")

    def _trigger(self):
        self.engine.http.close()
        with suppress(requests.ConnectionError):
            reply = self.engine.request("POST", "/dags/manual/dagRuns", {"logical_date": None})
            if reply.ok:
                self.accepted.append(reply.json()["dag_run_id"])

    def _kill(self, victim):
        engine = self.engine
        if victim in ("api", "scheduler", "postgres"):  # While `standalone` is still starting, it would give up.
            until(lambda: len(psutil.Process(engine.process.pid).children()) >= 3, lambda: engine.output[-3000:])
        if victim == "everything":
            engine.kill()
            engine.spawn()
        elif victim == "standalone":
            engine.process.kill()
            engine.process.wait()
            engine.spawn()
        elif victim == "stop":
            engine.process.terminate()
            assert engine.process.wait(60) in (0, -signal.SIGTERM), engine.output[-3000:]  # It may have barely begun.
            engine.spawn()
        elif victim == "postgres":
            self.postgres.stop()
            self.postgres.start()
        else:
            until(lambda: self._shoot(victim))

    def _shoot(self, victim):
        with suppress(psutil.NoSuchProcess, IndexError):
            process = self.engine.component("worker" if victim == "agent" else victim)
            (self.chance.choice(process.children(recursive=True)) if victim == "agent" else process).kill()
            return True

    def _await_recovery(self, kill):
        def api_answers():
            self.engine.http.close()
            with suppress(requests.ConnectionError):
                return self.engine.request("GET", "/version").ok

        def work_goes_on():
            return any(mark.queued_at > kill.ended for mark in self.marks()[-20:])

        until(api_answers if kill.victim == "api" else work_goes_on, lambda: f"{kill}:\n{self.engine.output[-3000:]}")
        self.resumed[kill.victim].append(time.time() - kill.ended)

    def _is_quiet(self, database):
        time.sleep(0.3)
        with database.read() as tx:
            if tx.execute(select(tables.runs.c.id).where(tables.runs.c.end_date.is_(None))).first():
                return False
        count = len(self.marks())
        return (
            not invariants.violations(database, quiet=True) and time.sleep(0.3) is None and count == len(self.marks())
        )


class Audit:
    """Holds the tasks' own marks against the database."""

    def __init__(self, campaign, database):
        self.campaign = campaign
        self.marks, self.moves = defaultdict(list), defaultdict(list)
        for mark in campaign.marks():
            self.marks[mark[:4]].append(mark)
        with database.read() as tx:
            self.runs = {run.id: run for run in tx.execute(select(tables.runs))}
            for move in tx.execute(select(tables.transitions).order_by(tables.transitions.c.id)):
                if move.task_id:
                    self.moves[self._name(move)].append(move)
            self.instances = {self._name(row): row for row in tx.execute(select(tables.task_instances))}
            self.results = {self._name(row): row.text for row in tx.execute(select(tables.xcoms))}
            self.events = Counter(row.run for row in tx.execute(select(tables.asset_deliveries)))

    def _name(self, row):
        return self.runs[row.run].dag_id, self.runs[row.run].run_id, row.task_id, row.map_index

    def violations(self):
        yield from (f"{name} ran, and is not stored" for name in self.marks.keys() - self.instances.keys())
        for name, instance in self.instances.items():
            yield from (f"{name} {fault}" for fault in self._of_instance(instance, self.marks[name], self.moves[name]))
        yield from self._of_runs()
        if "Traceback" in (output := self.campaign.engine.output):
            yield output[output.index("Traceback") - 200 :][:4000]

    def _of_instance(self, instance, marks, moves):
        for (number, step), count in Counter((mark.try_number, mark.step) for mark in marks).items():
            if count > 1:
                yield f"began {step!r} of try {number} {count} times"
        if instance.state != "success" or [move.new for move in moves].count("success") != 1:
            yield f"did not succeed exactly once: {[move.new for move in moves]}"
        elif not marks or marks[-1].try_number != instance.try_number or marks[-1].at > instance.end_date.timestamp():
            yield f"succeeded on try {instance.try_number} at {instance.end_date}, and last began as {marks[-1:]}"
        for before, after in pairwise(marks):
            if after.at < before.at or after.try_number < before.try_number:
                yield f"ran out of order: {before} and then {after}"
        for failure in (move for move in moves if move.new == "up_for_retry"):
            start = next(move.at for move in moves if move.try_number == failure.try_number and move.new == "running")
            if not any(self._explains(kill, start, failure.at) for kill in self.campaign.kills):
                yield f"failed try {failure.try_number} with no kill to explain it: {failure.cause}"

    @staticmethod
    def _explains(kill, start, end):
        """A launch may be handed to a spare that has just been killed."""
        return kill.victim in HARMFUL and start.timestamp() - 0.5 < kill.ended and kill.began < end.timestamp()

    def _of_runs(self):
        runs, called = self.runs.values(), set(noted(self.campaign.engine, "callbacks"))
        for run in runs:
            result = self.results.get((run.dag_id, run.run_id, "last", -1))
            if (run.state, result) != ("success", RESULTS.get(run.dag_id)):
                yield f"{run.dag_id} {run.run_id} is {run.state}, with the result {result}"
            if run.dag_id == "chain" and run.run_id not in called and not self._may_have_lost_a_callback():
                yield f"the callback of {run.run_id} was never called"
        stored = {run.run_id for run in runs if run.dag_id == "manual"}
        yield from (f"the run {run_id} was accepted, and is gone" for run_id in set(self.campaign.accepted) - stored)
        sent = sum(run.dag_id == "fan" for run in runs)
        if None in self.events or self.events.total() != sent:
            yield f"{sent} asset events were sent, and these runs consumed them: {self.events}"

    def _may_have_lost_a_callback(self):
        """One whose own process is killed has failed, like one that raises."""
        return "TaskCallback for chain failed" in self.campaign.engine.output


def main():
    options = arguments(__doc__, kills=200, seed=1)
    with rig(options.database) as (engine, postgres):
        campaign = Campaign(engine, options.seed, postgres)
        violations = campaign.run(options.kills)
        marks = campaign.marks()
        retried = len({mark[:4] for mark in marks if mark.try_number > 1})
        print(f"{len(campaign.kills)} kills on {options.database}, {len(marks)} launches, {retried} tasks retried")
        print("Seconds until work resumed (the target is 3):")
        for victim, seconds in sorted(campaign.resumed.items()):
            print(f"  {victim:<11} median {statistics.median(seconds):.2f}, longest {max(seconds):.2f}")
        print(*violations[:20], f"{len(violations)} violations", sep="\n")
        if violations:
            sys.exit(1)


if __name__ == "__main__":
    main()
