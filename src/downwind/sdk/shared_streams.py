"""One connection to a broker, read on behalf of all the watchers whose triggers give the same key.

Messages go round one at a time. The broker hears that one is done only when every watcher has moved past it, and a
watcher moves on only when its events are stored, so a crash can repeat a message and cannot lose one.
"""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Hashable, Sequence
from contextvars import Context, ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from downwind.sdk.log import task_log
from downwind.sdk.triggers import BaseEventTrigger, TriggerEvent

_REST_SECONDS = 1


@dataclass(frozen=True)
class AdvanceOutcome:
    """How many watchers did what with a message."""

    acked: int = 0
    failed: int = 0
    rejected: int = 0

    @property
    def is_clean(self) -> bool:
        return self.acked > 0 and not (self.failed or self.rejected)


class AdvanceItem(NamedTuple):
    broker_payload: Any
    outcome: AdvanceOutcome


class SharedStreamProducer(ABC):
    """The broker's end of a stream whose messages must be acknowledged."""

    @abstractmethod
    def open_stream(self) -> AsyncIterator[tuple[Any, Any]]:
        """Yields each message, with whatever `advance` needs to acknowledge it."""

    @abstractmethod
    async def advance(self, batch: Sequence[AdvanceItem]) -> None: ...

    def get_advance_lane(self, broker_payload: Any) -> Hashable:
        return None

    async def aclose(self) -> None:
        return None


class _Unacknowledged(SharedStreamProducer):
    def __init__(self, messages: AsyncIterator[Any]) -> None:
        self._messages = messages

    async def open_stream(self) -> AsyncIterator[tuple[Any, Any]]:
        async for message in self._messages:
            yield message, None

    async def advance(self, batch: Sequence[AdvanceItem]) -> None:
        pass

    async def aclose(self) -> None:
        if close := getattr(self._messages, "aclose", None):
            await close()


def _producer_of(trigger: BaseEventTrigger) -> SharedStreamProducer:
    arguments = trigger.serialize()[1]
    return trigger.create_shared_stream_producer(arguments) or _Unacknowledged(trigger.open_shared_stream(arguments))


class _Reader:
    """One watcher's place in a stream. A verdict is the name of a field of `AdvanceOutcome`."""

    def __init__(self) -> None:
        self._inbox: asyncio.Queue[tuple[Any, BaseException | None]] = asyncio.Queue()
        self._verdict: asyncio.Future[str] | None = None
        self.holds_message = False

    def offer(self, message: Any) -> asyncio.Future[str]:
        self._inbox.put_nowait((message, None))
        self._verdict = asyncio.get_running_loop().create_future()
        return self._verdict

    def fail(self, error: BaseException) -> None:
        self._inbox.put_nowait((None, error))

    async def messages(self) -> AsyncIterator[Any]:
        while True:
            message, error = await self._inbox.get()
            if error:
                raise error
            self.holds_message = True
            yield message
            if self.holds_message:
                self.settle("acked")

    def settle(self, verdict: str) -> None:
        self.holds_message = False
        if self._verdict and not self._verdict.done():
            self._verdict.set_result(verdict)


class _Stream:
    def __init__(self, key: Hashable, producer: SharedStreamProducer) -> None:
        self.readers: set[_Reader] = set()
        self._key = key
        self._producer = producer
        self._pump = asyncio.create_task(self._run(), context=Context())  # It outlives the watcher that began it.

    async def leave(self, reader: _Reader) -> None:
        self.readers.remove(reader)
        reader.settle("failed")
        if not self.readers:
            if _streams.get(self._key) is self:
                del _streams[self._key]
                self._pump.cancel()
            await asyncio.wait([self._pump])

    async def _run(self) -> None:
        try:
            await asyncio.sleep(_REST_SECONDS)  # Watchers that start together should all get the first message.
            async for message, receipt in self._producer.open_stream():
                verdicts = await asyncio.gather(*(reader.offer(message) for reader in self.readers))
                await self._producer.advance([AdvanceItem(receipt, AdvanceOutcome(**Counter(verdicts)))])
            raise RuntimeError("The shared stream ended. It must yield for ever, or raise.")
        except (Exception, SystemExit) as error:
            if _streams.get(self._key) is self:
                del _streams[self._key]
            for reader in self.readers:
                reader.fail(error)
        finally:
            await self._producer.aclose()


_streams: dict[Hashable, _Stream] = {}
_reading: ContextVar[_Reader | None] = ContextVar("reader", default=None)


async def watch(trigger: BaseEventTrigger, key: Hashable) -> AsyncIterator[TriggerEvent]:
    """The trigger's events. Store each before asking for the next."""
    if key not in _streams:
        _streams[key] = _Stream(key, _producer_of(trigger))
    stream, reader = _streams[key], _Reader()
    stream.readers.add(reader)
    _reading.set(reader)
    try:
        while True:  # A filter that returns after one event starts again in its place, and so misses nothing.
            async for event in trigger.filter_shared_stream(reader.messages()):
                yield event
            if reader.holds_message:
                reader.settle("acked")
            else:
                await asyncio.sleep(_REST_SECONDS)
    finally:
        await stream.leave(reader)


def reject_shared_stream_event() -> None:
    """In `filter_shared_stream`, refuses the message in hand for good. The broker may keep it as a dead letter."""
    if (reader := _reading.get()) and reader.holds_message:
        reader.settle("rejected")
    else:
        task_log.warning("reject_shared_stream_event() was called with no message in hand, and did nothing.")
