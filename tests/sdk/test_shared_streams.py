import asyncio

import pytest

from downwind.sdk import shared_streams
from downwind.sdk.shared_streams import AdvanceOutcome, SharedStreamProducer, reject_shared_stream_event
from downwind.sdk.triggers import BaseEventTrigger, TriggerEvent


class Broker(SharedStreamProducer):
    def __init__(self, *messages):
        self.messages, self.outcomes, self.history = messages, asyncio.Queue(), []

    async def open_stream(self):
        self.history.append("opened")
        for message in self.messages:
            if isinstance(message, Exception):
                raise message
            yield message, f"receipt {message}"
        await asyncio.Event().wait()

    async def advance(self, batch):
        for item in batch:
            self.outcomes.put_nowait(item)

    async def aclose(self):
        self.history.append("closed")


class Watcher(BaseEventTrigger):
    def __init__(self, broker, *, rejects=None, breaks_on=None, once=False):
        self.broker, self.rejects, self.breaks_on, self.once, self.stored = broker, rejects, breaks_on, once, []

    def serialize(self):
        return "Watcher", {"broker": self.broker}

    def run(self):
        raise AssertionError

    @classmethod
    def create_shared_stream_producer(cls, kwargs):
        return kwargs["broker"]

    @classmethod
    async def open_shared_stream(cls, kwargs):
        yield "plain"

    async def filter_shared_stream(self, shared_stream):
        async for message in shared_stream:
            assert message != self.breaks_on
            if message == self.rejects:
                reject_shared_stream_event()
                await asyncio.sleep(0.01)  # The next message is offered meanwhile.
                continue
            yield TriggerEvent(message)
            if self.once:
                return

    async def store_events(self):
        async for event in shared_streams.watch(self, "key"):
            self.stored.append(event.payload)


@pytest.fixture(autouse=True)
def _no_rest(monkeypatch):
    monkeypatch.setattr(shared_streams, "_REST_SECONDS", 0)


def test_every_watcher_gets_each_message_and_the_broker_hears_what_they_did():
    async def scenario():
        broker = Broker(1, 2, 3, 4)
        watchers = [Watcher(broker, once=True), Watcher(broker, rejects=2), Watcher(broker, breaks_on=3)]
        tasks = [asyncio.create_task(each.store_events()) for each in watchers]
        assert [await broker.outcomes.get() for _ in range(4)] == [
            ("receipt 1", AdvanceOutcome(acked=3)),
            ("receipt 2", AdvanceOutcome(acked=2, rejected=1)),
            ("receipt 3", AdvanceOutcome(acked=2, failed=1)),
            ("receipt 4", AdvanceOutcome(acked=2)),
        ]
        assert [each.stored for each in watchers] == [[1, 2, 3, 4], [1, 3, 4], [1, 2]]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        assert broker.history == ["opened", "closed"]

    asyncio.run(scenario())


def test_a_message_whose_event_was_not_stored_is_not_acknowledged():
    async def scenario():
        broker = Broker(1)
        events = shared_streams.watch(Watcher(broker), "key")
        assert await anext(events) == TriggerEvent(1)
        await events.aclose()
        assert (broker.outcomes.empty(), broker.history) == (True, ["opened", "closed"])

    asyncio.run(scenario())


def test_a_broken_stream_fails_its_watchers_and_is_opened_afresh():
    async def scenario():
        broker = Broker(OSError("gone"))
        for _ in range(2):
            ends = await asyncio.gather(*(Watcher(broker).store_events() for _ in range(2)), return_exceptions=True)
            assert list(map(str, ends)) == ["gone", "gone"]
        assert broker.history == ["opened", "closed"] * 2

    asyncio.run(scenario())


def test_a_stream_needs_no_producer_but_may_not_end():
    watcher = Watcher(None)
    with pytest.raises(RuntimeError, match="stream ended"):
        asyncio.run(watcher.store_events())
    assert watcher.stored == ["plain"]
