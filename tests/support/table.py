"""A board with a fake clock and a fake worker, whose invariants are checked after every step."""

import itertools
from collections import Counter
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from downwind.core import flow
from downwind.core.board import Board
from downwind.core.graph import Graph
from downwind.core.journal import Journal
from downwind.core.messages import Launch, StartTrigger, Stop, StopTrigger
from downwind.core.outcomes import Failed, Succeeded
from downwind.core.records import Error, PoolRecord, RunRecord
from downwind.core.run import Run
from downwind.core.spec import DagSpec, TaskSpec
from downwind.core.states import FINISHED, LAUNCHED, RunState, RunType, TaskState

START = datetime(2024, 1, 1, tzinfo=UTC)
OK = Succeeded()
BOOM = Failed(Error("RuntimeError", "boom"))


def task(task_id, *upstream, **options):
    return TaskSpec(task_id=task_id, upstream=upstream, **options)


def dag(*tasks, dag_id="dag", **options):
    return DagSpec(dag_id=dag_id, tasks=tasks, **options)


def name_of(instance):
    return instance.task_id + (f"[{instance.map_index}]" if instance.map_index >= 0 else "")


def states(run):
    return {name_of(instance): str(instance.state) for instance in run}


class Table:
    def __init__(self, parallelism=32, pools=(), checked=True):
        self.now = START
        self.checked = checked
        self._numbers = itertools.count(1)
        self.pools = [PoolRecord("default_pool", 128), *pools]
        self.parallelism = parallelism
        self.runs = {}
        self.launches = {}
        """What the worker is running, by launch id."""
        self.triggers = set()
        self.stopped = set()
        self.launched = []
        self.callbacks = []
        self.board = self._new_board()

    def _new_board(self):
        board = Board(
            parallelism=self.parallelism, retry_cap=timedelta(days=1), new_id=lambda: str(next(self._numbers))
        )
        board.admission.set_pools(self.pools)
        return board

    def start(self, spec, previous=None, **fields):
        number = next(self._numbers)
        record = RunRecord(
            id=number, dag_id=spec.dag_id, run_id=f"run{number}", run_type=RunType.MANUAL, run_after=self.now, **fields
        )
        run = self.runs[number] = Run(record, Graph(spec), (), self.board.journal)
        run.previous = previous
        flow.populate(run)
        self.board.paths[spec.dag_id] = "file.py"
        flow.change_state(run, RunState.RUNNING, "test", self.now)
        self.board.add(run)
        self.step()
        return run

    def step(self, seconds=0):
        self.now += timedelta(seconds=seconds)
        self.board.settle(self.now)
        self.board.dispatch("worker", self.now)
        for order in self.board.orders:
            if isinstance(order, Launch):
                assert order.id not in self.launches and order.id not in self.stopped, "a launch id was used twice"
                assert (order.run.id, name_of(order.instance)) not in self.launches.values(), "two launches overlap"
                self.launches[order.id] = (order.run.id, name_of(order.instance))
                self.launched.append(name_of(order.instance))
            elif isinstance(order, Stop):
                self.stopped.add(order.launch_id)
            elif isinstance(order, StartTrigger):
                self.triggers.add(order.id)
            elif isinstance(order, StopTrigger):
                self.triggers.discard(order.id)
        self.board.orders.clear()
        self.callbacks += [callback.job for callback in self.board.journal.take().callbacks]
        if self.checked:
            self.check()

    @property
    def running(self):
        return sorted(name for launch_id, (_, name) in self.launches.items() if launch_id not in self.stopped)

    def report(self, launch_id, outcome):
        del self.launches[launch_id]
        self.board.end_launch(launch_id, outcome, self.now)
        self.step()

    def end(self, name, outcome=OK, run=None):
        (launch_id,) = [
            launch_id
            for launch_id, (number, running) in self.launches.items()
            if running == name and (run is None or run.record.id == number)
        ]
        self.report(launch_id, outcome)

    def finish(self, outcome=OK):
        while self.launches:
            self.report(next(iter(self.launches)), outcome)

    def edit(self, run, change):
        """As the API does it: on a copy, which the scheduler then loads in place of its own."""
        copy = self._copy(run, Journal())
        change(copy)
        copy = self.runs[run.record.id] = self._copy(copy, self.board.journal)
        if copy.record.state is RunState.QUEUED:
            flow.change_state(copy, RunState.RUNNING, "test", self.now)
        if copy.record.state is RunState.RUNNING:
            self.board.add(copy)
        elif run.record.id in self.board.runs:
            self.board.remove(run)
        self.step()
        return copy

    def restart(self, *, worker_too=False):
        """A new scheduler, with nothing but what was stored."""
        closed, paths = self.board.admission.closed, self.board.paths
        self.board = self._new_board()
        self.board.paths, self.board.admission.closed = paths, closed
        for number, run in self.runs.items():
            self.runs[number] = self._copy(run, self.board.journal)
            if run.record.state is RunState.RUNNING:
                self.board.add(self.runs[number])
        self.board.orders.clear()
        if worker_too:
            self.launches, self.triggers = {}, set()
        self.board.greet("another" if worker_too else "worker", self.launches, self.triggers, self.now)
        self.step()

    def _copy(self, run, journal):
        copy = Run(replace(run.record), run.graph, map(replace, run), journal)
        copy.previous = run.previous
        return copy

    def check(self):
        board = self.board
        places = [(run, instance) for run in board.runs.values() for instance in run]
        launched = [(run, instance) for run, instance in places if instance.state in LAUNCHED]
        assert {instance.launch_id for _, instance in launched} == board.launches.keys() <= self.launches.keys()
        assert self.launches.keys() - board.launches.keys() <= self.stopped, "a process runs that nobody wants"
        assert {one.launch_id for _, one in places if one.state is TaskState.DEFERRED} == self.triggers
        self._check_limits(launched)
        for run, instance in places:
            if instance.state not in FINISHED and instance.state not in LAUNCHED:
                assert board.reason(run, instance), f"{name_of(instance)} is {instance.state} for no reason"
        for run in self.runs.values():
            self._check_counts(run)
            assert (run.record.state is RunState.RUNNING) == (run.record.id in board.runs)

    def _check_limits(self, launched):
        assert len(launched) <= self.parallelism
        for pool in self.pools:
            assert sum(instance.pool_slots for _, instance in launched if instance.pool == pool.name) <= pool.slots
        for run, count in Counter(run for run, _ in launched).items():
            assert count <= run.graph.spec.max_active_tasks
        for (graph_id, task_id), count in Counter((run.record.dag_id, one.task_id) for run, one in launched).items():
            graph = next(run.graph for run, _ in launched if run.record.dag_id == graph_id)
            assert task_id not in graph.tasks or count <= (graph.tasks[task_id].max_active_tis_per_dag or count)

    def _check_counts(self, run):
        """The counts that were kept step by step are those of a run that is loaded afresh."""
        fresh = self._copy(run, Journal())
        assert +run.states == +fresh.states
        for task_id in run.graph.tasks:
            assert run.tally[task_id] == fresh.tally[task_id]
            assert run.upstream_tally[task_id] == fresh.upstream_tally[task_id]
            assert run.undecided[task_id].keys() == fresh.undecided[task_id].keys()
