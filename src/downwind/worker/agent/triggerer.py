"""The triggerer: one event loop on which any number of triggers wait."""

from __future__ import annotations

import asyncio
import io
import os
import resource
import sys
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import NoReturn

from downwind.core import wire
from downwind.core.messages import StartTrigger, StopTrigger
from downwind.core.outcomes import TriggerOutcome
from downwind.sdk import plugins
from downwind.sdk.config import settings
from downwind.sdk.trigger_runner import STOPPED_BY_USER, run_trigger
from downwind.worker.agent import origins
from downwind.worker.agent.channel import AgentChannel
from downwind.worker.protocol import Beat, TriggerGone, TriggerLog, TriggerResult

_current: ContextVar[_Voice | None] = ContextVar("trigger", default=None)


class _Voice:
    """What one trigger prints, sent a whole line at a time so that no secret is cut in two."""

    def __init__(self, channel: AgentChannel, trigger_id: str) -> None:
        self._channel = channel
        self._trigger_id = trigger_id
        self._unfinished = ""

    def write(self, text: str) -> None:
        lines, newline, self._unfinished = (self._unfinished + text).rpartition("\n")
        if newline:
            self._channel.say(TriggerLog(self._trigger_id, lines.encode(errors="backslashreplace").decode() + newline))

    def finish(self) -> None:
        if self._unfinished:
            self.write("\n")


class _Switchboard(io.TextIOWrapper):
    """Standard output, on which each trigger's words go to its own task's log."""

    def write(self, text: str) -> int:
        if voice := _current.get():
            voice.write(text)
            return len(text)
        return super().write(text)


class _Triggerer:
    def __init__(self, channel: AgentChannel) -> None:
        self._channel = channel
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def serve(self, beat: float) -> NoReturn:
        asyncio.get_running_loop().add_reader(self._channel.control, self._read)
        self._obey()
        while True:
            self._channel.say(Beat())
            await asyncio.sleep(beat)

    def _read(self) -> None:
        self._channel.receive_commands()
        self._obey()

    def _obey(self) -> None:
        while self._channel.commands:
            match self._channel.commands.popleft():
                case StartTrigger() as order:
                    task = self._tasks[order.id] = asyncio.create_task(self._run(order))
                    task.add_done_callback(partial(self._forget, order.id))
                case StopTrigger(trigger_id, by_user) if trigger_id in self._tasks:
                    self._tasks.pop(trigger_id).cancel(STOPPED_BY_USER if by_user else None)
                case None:
                    os._exit(0)

    async def _run(self, order: StartTrigger) -> None:
        voice = _Voice(self._channel, order.id)
        _current.set(voice)
        origins.forget_users_folders()
        if order.path.endswith(".zip") and (archive := str(settings().dags_folder / order.path)) not in sys.path:
            sys.path.insert(0, archive)

        async def emit(outcome: TriggerOutcome) -> None:
            voice.finish()
            await self._channel.call_async(TriggerResult(order.id, wire.raw(outcome)))

        try:
            await run_trigger(order, emit)
        finally:
            voice.finish()

    def _forget(self, trigger_id: str, task: asyncio.Task[None]) -> None:
        if self._tasks.get(trigger_id, task) is task:  # Unless it was stopped and has been started again.
            self._tasks.pop(trigger_id, None)
            self._channel.say(TriggerGone(trigger_id))


def host_triggers(channel: AgentChannel, beat: float) -> NoReturn:
    with suppress(ValueError, OSError):  # Each of thousands of triggers may hold a connection.
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    output = open(1, "wb", closefd=False)  # noqa: SIM115
    sys.stdout = sys.stderr = _Switchboard(output, "utf-8", "backslashreplace", line_buffering=True)
    plugins.load()
    asyncio.run(_Triggerer(channel).serve(beat))
