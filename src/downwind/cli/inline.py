"""A worker that runs each task in this very process, and takes the scheduler's turns itself."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from downwind.core import wire
from downwind.core.asks import Ask, AwaitNews
from downwind.core.messages import (
    Ended,
    Errand,
    ErrandDone,
    Hello,
    Launch,
    Order,
    Progress,
    Reply,
    Report,
    Request,
    StartTrigger,
    StopTrigger,
    TriggerEnded,
)
from downwind.core.outcomes import Outcome, TriggerOutcome
from downwind.scheduler.turns import Scheduler
from downwind.sdk import errands, runner
from downwind.sdk.failures import error_of

if TYPE_CHECKING:
    import asyncio

    from downwind.sdk.dag import DAG

T = TypeVar("T")


class InlineWorker:
    """Also the `Channel` of the code that it runs. Tasks run one at a time on the main thread, triggers on another."""

    def __init__(self, scheduler: Scheduler, prepare_for: Callable[[Ask[Any]], None]) -> None:
        self.dags: dict[str, DAG] = {}
        self.stand_ins: dict[tuple[str, str], Callable[[Any], Any]] = {}
        self._scheduler = scheduler
        self._prepare_for = prepare_for
        self._lock = threading.RLock()
        self._ids = itertools.count(1)
        self._replies: dict[int, Future[Reply]] = {}
        self._work: SimpleQueue[Launch | Errand | None] = SimpleQueue()
        self._launch_id: str | None = None
        self._main = threading.current_thread()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._triggers: dict[str, Future[None]] = {}
        self._tell([Hello("inline")])

    def work_until(self, done: Callable[[], bool]) -> None:
        self._tell([])
        while True:
            with self._lock:
                if self._work.empty() and done():
                    return
                due = self._scheduler.next_due()
            try:
                order = self._work.get(timeout=max((due - datetime.now(UTC)).total_seconds(), 0) if due else None)
            except Empty:
                self._tell([])
                continue
            if isinstance(order, Launch):
                self._run(order)
            elif order:
                self._do(order)

    def close(self) -> None:
        for trigger in self._triggers.values():
            trigger.cancel()
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.call_soon, self._loop.stop)

    # The channel.

    def ask(self, question: Ask[T]) -> T:
        reply = self._request(question)
        if isinstance(question, AwaitNews) and threading.current_thread() is self._main:
            # The news can only come from a task that has yet to run, so that runs while this one waits.
            self._scheduler.board.admission.parallelism += 1
            self.work_until(reply.done)
            self._scheduler.board.admission.parallelism -= 1
        return reply.result().answer_to(question)

    async def ask_async(self, question: Ask[T]) -> T:
        import asyncio

        return (await asyncio.wrap_future(self._request(question))).answer_to(question)

    def mask(self, secrets: Sequence[str]) -> None:
        """Nothing stands between a task and the terminal. The SDK masks what is logged by itself."""

    def tell(self, progress: Progress) -> None:
        if progress.rendered_map_index:
            self._request(progress)

    # The scheduler.

    def _request(self, body: Any) -> Future[Reply]:
        with self._lock:
            if isinstance(body, Ask):
                self._prepare_for(body)
            request = Request(next(self._ids), body, self._launch_id)
            reply = self._replies[request.id] = Future()
            self._tell([request])
        return reply

    def _tell(self, reports: list[Report]) -> None:
        """Messages go through their wire form, so that they are checked and copied as between processes."""
        with self._lock:
            orders, rest = self._scheduler.answer_reads(wire.decode(wire.encode(reports), list[Report]))
            if rest or not reports:
                orders += self._scheduler.turn(rest)
            for order in wire.decode(wire.encode(orders), list[Order]):
                self._obey(order)
        self._work.put(None)

    def _obey(self, order: Order) -> None:
        if isinstance(order, Reply):
            reply = self._replies.pop(order.id)
            if not reply.cancelled():
                reply.set_result(order)
        elif isinstance(order, Launch | Errand):
            self._work.put(order)
        elif isinstance(order, StartTrigger):
            self._start_trigger(order)
        elif isinstance(order, StopTrigger) and order.id in self._triggers:
            self._triggers.pop(order.id).cancel()

    # The work.

    def _run(self, launch: Launch) -> None:
        followed_by: list[Errand] = []

        def report(outcome: Outcome) -> Errand | None:
            errand: Errand | None = wire.decode(
                self._request(Ended(outcome, datetime.now(UTC))).result().value, Errand | None
            )
            followed_by.extend(filter(None, [errand]))
            return errand

        outer, self._launch_id = self._launch_id, launch.id
        try:
            instead = self.stand_ins.get((launch.run.dag_id, launch.instance.task_id))
            runner.run_task(self.dags[launch.run.dag_id], launch, report, instead)
        finally:
            self._launch_id = outer
        for errand in followed_by:
            self._request(ErrandDone(errand.id))

    def _do(self, errand: Errand) -> None:
        try:
            done = ErrandDone(errand.id, wire.raw(errands.perform(self.dags[errand.dag_id], errand.job)))
        except Exception as error:
            done = ErrandDone(errand.id, error=error_of(error))
        self._request(done)

    def _start_trigger(self, order: StartTrigger) -> None:
        import asyncio

        from downwind.sdk.trigger_runner import run_trigger

        async def emit(outcome: TriggerOutcome) -> None:
            self._request(TriggerEnded(order.id, outcome))

        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=_spin, args=[self._loop], daemon=True).start()
        self._triggers[order.id] = asyncio.run_coroutine_threadsafe(run_trigger(order, emit), self._loop)


def _spin(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()
