"""Running one trigger, among the many that share an event loop."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from downwind.core.asks import PushXCom
from downwind.core.messages import StartTrigger
from downwind.core.outcomes import Failed, Fired, Skipped, Succeeded, TriggerOutcome
from downwind.core.records import Error
from downwind.core.spec import RETURN_KEY
from downwind.core.state_stores import Writer
from downwind.sdk import channel, results, serde, shared_streams
from downwind.sdk.assets import Asset
from downwind.sdk.dag_run import DagRun
from downwind.sdk.exceptions import TaskDeferralError
from downwind.sdk.failures import error_of, format_traceback
from downwind.sdk.importing import import_string
from downwind.sdk.log import task_log
from downwind.sdk.state_stores import AssetStateStoreAccessors
from downwind.sdk.task_instance import TaskInstance
from downwind.sdk.triggers import (
    BaseEventTrigger,
    BaseTaskEndEvent,
    BaseTrigger,
    TaskFailedEvent,
    TaskSkippedEvent,
    TriggerEvent,
)

STOPPED_BY_USER = "stopped by a user"
"""Cancel with this message to have the trigger's `on_kill` called."""
_TIDYING_SECONDS = 30
_WATCHER_REST_SECONDS = 1

Emit = Callable[[TriggerOutcome], Awaitable[None]]


async def run_trigger(order: StartTrigger, emit: Emit) -> None:
    """Returns once a task's trigger has fired, or any has failed. A watcher that ends is started again."""
    try:
        await _run_once(order, emit)
        while order.instance is None:
            await asyncio.sleep(_WATCHER_REST_SECONDS)
            await _run_once(order, emit)
    except BaseException as error:
        task = asyncio.current_task()
        if isinstance(error, KeyboardInterrupt | GeneratorExit) or (task and task.cancelling()):
            raise
        record = error_of(error)
        task_log.error("The trigger %s failed:\n%s", order.trigger.classpath, record.traceback)
        await emit(Failed(record))


def _build(order: StartTrigger) -> BaseTrigger:
    try:
        kind = import_string(order.trigger.classpath)
    except ImportError as error:
        error.add_note("A trigger's class must be importable by the name that its serialize() gives.")
        raise
    if not (isinstance(kind, type) and issubclass(kind, BaseTrigger)):
        raise TypeError(f"{order.trigger.classpath} is not a subclass of BaseTrigger.")
    trigger = kind(**serde.loads(order.trigger.kwargs))
    trigger.trigger_id = order.id
    if order.run and order.instance:
        trigger.task_instance = TaskInstance.of(order.instance, DagRun(order.run))
    if order.watched and isinstance(trigger, BaseEventTrigger):
        trigger.asset_state_store = AssetStateStoreAccessors([Asset(*order.watched)], writer=Writer("watcher"))
    return trigger


def _watch(trigger: BaseTrigger) -> AsyncIterator[TriggerEvent]:
    if isinstance(trigger, BaseEventTrigger) and (key := trigger.shared_stream_key()) is not None:
        return shared_streams.watch(trigger, key)
    return trigger.run()


async def _run_once(order: StartTrigger, emit: Emit) -> None:
    trigger = await asyncio.to_thread(_build, order)  # An import may take seconds, and would stall the others.
    events = trigger.run() if order.instance else _watch(trigger)
    outcome = None
    try:
        async for event in events:
            if order.instance is not None:
                outcome = await _outcome(event, trigger.task_instance)
                break
            await emit(await _outcome(event, None))
    except asyncio.CancelledError as cancellation:
        if STOPPED_BY_USER in cancellation.args:
            await _tidy(trigger.on_kill)
        raise
    finally:
        await _tidy(getattr(events, "aclose", None))
        await _tidy(trigger.cleanup)
    if outcome is not None:
        await emit(outcome)
    elif order.instance is not None:
        raise TaskDeferralError(f"{order.trigger.classpath} ended without yielding an event.")


async def _tidy(step: Callable[[], Awaitable[Any]] | None) -> None:
    try:
        async with asyncio.timeout(_TIDYING_SECONDS):
            if step:
                await step()
    except Exception as error:
        task_log.warning("A trigger failed to tidy up:\n%s", format_traceback(error))


async def _outcome(event: Any, ti: TaskInstance | None) -> TriggerOutcome:
    if not isinstance(event, TriggerEvent):
        raise TypeError(f"A trigger must yield a TriggerEvent, but this yielded {type(event).__name__}.")
    if ti is None or not isinstance(event, BaseTaskEndEvent):
        return Fired(serde.dumps(event.payload, faithful=True))
    values = event.xcoms or {}
    xcoms = await asyncio.to_thread(results.encoded, values, ti) if values else {}
    if not isinstance(event, TaskFailedEvent | TaskSkippedEvent):
        returned: Any = values.get(RETURN_KEY)
        if ti.is_mapped:
            return Succeeded(xcoms, results.mapping_length(returned, producer_is_mapped=True))
        return Succeeded(xcoms, len(returned) if results.is_mappable(returned) else None)
    for key, stored in xcoms.items():
        await channel.current().ask_async(PushXCom(ti.dag_id, ti.run_id, ti.task_id, ti.map_index, key, stored))
    if isinstance(event, TaskSkippedEvent):
        return Skipped("Its trigger skipped it.")
    return Failed(Error("TaskFailedEvent", "Its trigger failed it."), retryable=False)
