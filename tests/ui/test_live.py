import asyncio
import json

from downwind.store.overviews import Stamp
from downwind.ui import live


def test_one_reader_serves_all_listeners_and_tells_each_only_of_their_dags(monkeypatch):
    looks = iter([(Stamp(1, 0), None), (Stamp(1, 0), None), (Stamp(2, 0), {"open", "secret"})])
    monkeypatch.setattr(live, "_PACE", 0.001)
    monkeypatch.setattr(live.Feed, "_look", lambda _: next(looks, (Stamp(2, 0), None)))
    feed = live.Feed(None)

    async def heard(visible):
        stream = feed.stream(visible)
        lines = [await anext(stream) for _ in range(3)]
        await stream.aclose()
        return [json.loads(line.removeprefix(b"data:"))["dags"] for line in lines[1:]]

    async def listen():
        found = await asyncio.gather(heard(None), heard({"open"}))
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})  # The reader ends with its listeners.
        return found

    assert asyncio.run(listen()) == [[None, ["open", "secret"]], [None, ["open"]]]
