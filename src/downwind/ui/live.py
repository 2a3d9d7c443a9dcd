"""Tells open pages which DAGs have changed. One reader serves them all, and only while one is listening."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Collection
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError
from starlette.responses import StreamingResponse

from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.routing import Routes
from downwind.core import wire
from downwind.store import overviews
from downwind.store.database import Database
from downwind.store.overviews import Stamp

log = logging.getLogger(__name__)
routes = Routes("Live", prefix="/ui")

_PACE = 0.4
_LIFETIME = 50
"""Seconds. A browser then connects again, which checks its login anew, and no proxy has yet found the stream idle."""

News = tuple[Stamp, set[str] | None]
"""Where the database stands, and the DAGs whose runs have moved. None is for a change of another kind."""


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._listeners: set[asyncio.Queue[News]] = set()
        self._reader: asyncio.Task[None] | None = None
        self._stamp: Stamp | None = None

    async def stream(self, visible: Collection[str] | None) -> AsyncIterator[bytes]:
        queue: asyncio.Queue[News] = asyncio.Queue()
        self._listeners.add(queue)
        if self._reader is None or self._reader.done():
            self._stamp, self._reader = None, asyncio.create_task(self._read())
        elif self._stamp:
            queue.put_nowait((self._stamp, None))
        loop = asyncio.get_running_loop()
        end = loop.time() + _LIFETIME
        try:
            yield b"retry: 1000\n\n"
            with suppress(TimeoutError):
                while True:
                    stamp, moved = await asyncio.wait_for(queue.get(), end - loop.time())
                    dags = moved and sorted(one for one in moved if visible is None or one in visible)
                    yield b"data: " + wire.line({"stamp": str(stamp), "dags": dags}) + b"\n"
        finally:
            self._listeners.discard(queue)

    async def _read(self) -> None:
        while self._listeners:
            try:
                news = await asyncio.to_thread(self._look)
            except SQLAlchemyError as error:
                log.debug("Open pages cannot be updated: %s", error)
            else:
                if news[0] != self._stamp:
                    self._stamp = news[0]
                    for queue in self._listeners:
                        queue.put_nowait(news)
            await asyncio.sleep(_PACE)

    def _look(self) -> News:
        last = self._stamp
        with self._database.read() as tx:
            stamp = overviews.stamp(tx)
            if last is None or stamp == last or stamp.rest != last.rest:
                return stamp, None
            return stamp, overviews.dags_moved(tx, after=last.transition)


@routes.get("/events", Can.READ_DAGS, checks_dags=True)
def events(call: Call) -> StreamingResponse:
    stream = call.request.scope["feed"].stream(call.visible)
    return StreamingResponse(stream, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
