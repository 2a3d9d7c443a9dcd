"""All running runs together. Events go in; changes come out in the journal, and orders in a list."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import datetime, timedelta

from msgspec.structs import replace

from downwind.core import flow, reasons, tries
from downwind.core.admission import Admission
from downwind.core.callback_waits import CallbackWaits
from downwind.core.errands import TaskCallback
from downwind.core.executors import LOCAL, Executors
from downwind.core.graph import Graph
from downwind.core.journal import Journal, Key, launch_prefix
from downwind.core.messages import Launch, Order, Progress, StartTrigger, Stop, StopTrigger
from downwind.core.outcomes import LOST, NotBegun, Outcome, TriggerOutcome
from downwind.core.reasons import Reason
from downwind.core.records import Instance
from downwind.core.run import Run
from downwind.core.states import FINISHED, LAUNCHED, RunState, TaskState
from downwind.core.stragglers import Stragglers
from downwind.core.verdicts import Wait

Place = tuple[Run, Instance]


class Board:
    def __init__(self, *, parallelism: int, retry_cap: timedelta, new_id: Callable[[], str]) -> None:
        self.journal = Journal()
        self.orders: list[Order] = []
        self.admission = Admission(parallelism)
        self.callback_waits = CallbackWaits(self.admission)
        self.stragglers = Stragglers(self.admission)
        self.executors = Executors()
        self.paths: dict[str, str] = {}
        """The file of each DAG."""
        self.runs: dict[int, Run] = {}
        self.runs_of: dict[str, dict[int, Run]] = defaultdict(dict)
        self.launches: dict[str, Place] = {}
        self.waits: dict[str, Place] = {}
        """Deferred instances, by the id of their trigger."""
        self.began_watching: list[Place] = []
        """Rescheduled sensors for which another DAG's news is worth an early poke. The scheduler takes them over."""
        self._retry_cap = retry_cap
        self._new_id = new_id
        self._ids: dict[Instance, str] = {}
        self._touched: dict[int, Run] = {}
        self._timers: list[tuple[datetime, Key]] = []
        self._tidy_at = 0

    # Runs come and go.

    def add(self, run: Run) -> None:
        """Take on a running run. If it stands in for an earlier copy, stop whatever that had and this has not."""
        record, old = run.record, self.runs.get(run.record.id)
        self._observe_all(run)
        if old:
            self.remove(old)
        self.runs[record.id] = self.runs_of[record.dag_id][record.id] = run
        self.touch(run)

    def remove(self, run: Run) -> None:
        record = run.record
        for instance in run:
            self.admission.forget(instance)
            self._let_go(instance, f"its run is {record.state} or was changed by a user")
        del self.runs[record.id], self.runs_of[record.dag_id][record.id]
        self._touched.pop(record.id, None)

    def running(self, dag_id: str, backfill_id: int | None) -> list[Run]:
        """The runs that count against one `max_active_runs`: a backfill's or, with None, the DAG's own."""
        return [run for run in self.runs_of[dag_id].values() if run.record.backfill_id == backfill_id]

    def touch(self, run: Run) -> None:
        self._touched[run.record.id] = run

    def set_closed(self, dag_id: str, reason: Reason | None) -> None:
        self.admission.set_closed(dag_id, reason)
        self._touched.update(self.runs_of[dag_id])

    def adopt(self, graph: Graph, now: datetime) -> None:
        for run in list(self.runs_of[graph.spec.dag_id].values()):
            if run.record.version_id != graph.version_id and not run.record.pinned_file:
                flow.adopt(run, graph, now)
                self._observe_all(run)
                self.touch(run)

    # Events.

    def claim(self, launch_id: str, worker_id: str, at: datetime) -> None:
        if place := self.launches.get(launch_id):
            tries.claim(*place, worker_id, at)
            self._catch_up(place[0])

    def note(self, launch_id: str, progress: Progress) -> None:
        if place := self.launches.get(launch_id):
            tries.note(*place, progress)

    def end_launch(self, launch_id: str, outcome: Outcome, at: datetime) -> None:
        """A report of any launch but an instance's latest is late, and changes nothing."""
        if place := self.launches.pop(launch_id, None):
            known = len(self.journal.callbacks)
            tries.end(*place, outcome, at, self._retry_cap)
            for job, _ in self.journal.callbacks[known:]:
                if isinstance(job, TaskCallback):
                    self.callback_waits.begin(place[0].graph, job)
            self._catch_up(place[0])
        elif run := self.stragglers.end(launch_id, self.runs):
            self.touch(run)  # This may come after the turn's dispatch, and then calls for another.

    def end_wait(self, trigger_id: str, outcome: TriggerOutcome, now: datetime) -> None:
        if place := self.waits.pop(trigger_id, None):
            tries.end_wait(*place, outcome, now, self._retry_cap)
            self._catch_up(place[0])

    def wake(self, run: Run, instance: Instance, now: datetime, cause: str = "") -> None:
        tries.schedule(run, instance, cause or "the DAG that it waits for has news", now)
        self._catch_up(run)

    def greet(self, worker_id: str, launches: Collection[str], triggers: Collection[str], now: datetime) -> None:
        """Square the books with what a worker says that it has."""
        for launch_id, (_, instance) in list(self.launches.items()):
            if launch_id not in launches:
                self.end_launch(launch_id, NotBegun() if instance.worker_id == worker_id else LOST, now)
            elif instance.state is TaskState.RESTARTING:
                self.orders.append(Stop(launch_id, "it was cleared"))
        for launch_id in self.stragglers.launch_ids:
            if launch_id not in launches:
                self.stragglers.end(launch_id, self.runs)
        for launch_id in launches:
            if launch_id not in self.launches:
                self.disown(launch_id, "its state was changed")
        self.orders += [self._start_trigger(*place) for wait, place in self.waits.items() if wait not in triggers]

    # Decisions.

    @property
    def next_due(self) -> datetime | None:
        times = (self._timers[0][0] if self._timers else None, self.callback_waits.next_due)
        return min(filter(None, times), default=None)

    @property
    def is_unsettled(self) -> bool:
        return bool(self._touched)

    def settle(self, now: datetime) -> list[Run]:
        """Do all that follows from the events so far. Returns the runs that ended, or have just gone idle."""
        self._tidy_timers()
        self._fire_timers(now)
        self.callback_waits.expire(now)
        halted = []
        while self._touched:
            _, run = self._touched.popitem()
            if run.record.state is RunState.RUNNING:
                if run.record.dag_id not in self.admission.closed:
                    flow.advance(run, now)
                flow.conclude(run, now)
            self._catch_up(run)
            del self._touched[run.record.id]
            if run.record.state is not RunState.RUNNING:
                self.remove(run)
            was_idle, run.is_halted = run.is_halted, flow.is_idle(run)
            if run.record.end_date or (run.is_halted and not was_idle):
                halted.append(run)
        return halted

    def dispatch(self, worker_id: str, now: datetime) -> None:
        for run, instance in self.admission.admit():
            if self.stragglers.hold_back(run, instance):
                continue
            launch_id, task = launch_prefix(run.key(instance)) + self._new_id(), run.graph.tasks[instance.task_id]
            tries.launch(run, instance, launch_id, worker_id if self.executor_of(run, instance) == LOCAL else None, now)
            run.moved.clear()
            self._observe(run, instance)
            feeds_mapping = task.task_id in run.graph.feeds_mapping
            path = self.paths[run.record.dag_id]
            self.orders.append(
                Launch(
                    launch_id,
                    path,
                    run.record,
                    instance,
                    tries.time_left(run, instance, now),
                    feeds_mapping,
                    task.run_as_user,
                )
            )

    def executor_of(self, run: Run, instance: Instance) -> str:
        return self.executors.choose(run.graph.tasks[instance.task_id].executor, instance.queue)

    def reason(self, run: Run, instance: Instance) -> Reason | None:
        """Why an instance of a running run is neither running nor finished."""
        if instance.state is TaskState.SCHEDULED:
            return reasons.straggler() if instance.straggler else self.admission.obstacle(run, instance)
        if instance.state is TaskState.QUEUED and instance.queued_at:
            return reasons.queued(instance.queue, instance.queued_at)
        if instance.state is TaskState.NONE and instance.task_id in run.graph.tasks:
            verdict = flow.verdict_on(run, instance)
            return verdict.reason() if isinstance(verdict, Wait) else self.admission.closed.get(run.record.dag_id)
        if instance.state is TaskState.DEFERRED and instance.deferral and instance.start_date:
            return reasons.deferred(instance.deferral.trigger.classpath, instance.start_date)
        if instance.state is TaskState.AWAITING_INPUT and instance.start_date:
            return reasons.awaiting_input(instance.start_date, instance.due_at)
        if instance.state is TaskState.UP_FOR_RESCHEDULE and instance.due_at and instance.first_poke_at:
            return reasons.reschedule(instance.first_poke_at, instance.due_at)
        return reasons.retry(instance.due_at) if instance.due_at else None

    # Keeping the indexes true.

    def _catch_up(self, run: Run) -> None:
        moved, run.moved = run.moved, []
        for instance in dict.fromkeys(moved):
            self._observe(run, instance)
        self.touch(run)
        if moved and run.graph.looks_back:
            for follower in self.runs_of[run.record.dag_id].values():
                if follower.previous is run:
                    self._look_back(follower, {instance.task_id for instance in moved})

    def _look_back(self, run: Run, moved: set[str]) -> None:
        graph = run.graph
        for task_id in moved & graph.tasks.keys():
            waiting = [up for up in graph.upstream[task_id] if graph.tasks[up].wait_for_downstream]
            for concerned in (task_id, *waiting):
                run.reconsider(concerned)
        self.touch(run)

    def _observe_all(self, run: Run) -> None:
        moved, run.moved = set(run.moved), []
        for instance in run:
            if instance in moved or (instance.state is not TaskState.NONE and instance.state not in FINISHED):
                self._observe(run, instance)
        if deadline := flow.deadline(run):
            heapq.heappush(self._timers, (deadline, Key(run.record.id, "", -1)))

    def _observe(self, run: Run, instance: Instance) -> None:
        self.admission.observe(run, instance)
        self.stragglers.observe(run, instance)
        state, launch_id = instance.state, instance.launch_id or ""
        if state in LAUNCHED:
            self._ids[instance] = launch_id
            self.launches[launch_id] = (run, instance)
            if state is TaskState.RESTARTING:
                self.orders.append(Stop(launch_id, "it was cleared"))
        elif state is TaskState.DEFERRED:
            self._ids[instance] = launch_id
            if launch_id not in self.waits:
                self.orders.append(self._start_trigger(run, instance))
            self.waits[launch_id] = (run, instance)
        else:
            self._let_go(instance, f"it is now {state}")
        if instance.due_at:
            heapq.heappush(self._timers, (instance.due_at, run.key(instance)))
        if instance.watch:
            self.began_watching.append((run, instance))

    def _let_go(self, instance: Instance, why: str) -> None:
        """Stop the launch or the trigger that an instance had, unless it ended or a newer copy has taken it over."""
        launch_id = self._ids.pop(instance, "")
        if launch_id in self.launches and self.launches[launch_id][1] is instance:
            del self.launches[launch_id]
            self.disown(launch_id, why)
        if launch_id in self.waits and self.waits[launch_id][1] is instance:
            del self.waits[launch_id]
            self.orders.append(StopTrigger(launch_id, by_user=instance.state is not TaskState.SCHEDULED))

    def disown(self, launch_id: str, why: str) -> None:
        self.orders.append(Stop(launch_id, why))
        self.stragglers.add(launch_id)

    def _start_trigger(self, run: Run, instance: Instance) -> StartTrigger:
        assert instance.deferral and instance.launch_id
        path = self.paths[run.record.dag_id]
        return StartTrigger(instance.launch_id, path, instance.deferral.trigger, run.record, replace(instance))

    def _tidy_timers(self) -> None:
        """A timeout of a week would otherwise be kept for a week, however soon its task or run ended."""
        if len(self._timers) > self._tidy_at:
            self._timers = sorted({timer for timer in self._timers if self._is_set(*timer)})
            self._tidy_at = 2 * len(self._timers) + 64

    def _is_set(self, when: datetime, key: Key) -> bool:
        if (run := self.runs.get(key.run)) is None:
            return False
        instance = run.instances.get(key.task_id, {}).get(key.map_index)
        return when == (instance.due_at if instance else flow.deadline(run))

    def _fire_timers(self, now: datetime) -> None:
        while self._timers and self._timers[0][0] <= now:
            when, key = heapq.heappop(self._timers)
            run = self.runs.get(key.run)
            if run is None or run.record.state is not RunState.RUNNING:
                continue
            instance = run.instances.get(key.task_id, {}).get(key.map_index)
            if instance and instance.due_at == when:
                tries.come_due(run, instance, now)
            elif flow.deadline(run) == when:
                flow.time_out(run, now)
            self._catch_up(run)
