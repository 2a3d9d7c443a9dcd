"""What the built-in triggers share: how they are rebuilt, and how they make blocking calls."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from downwind.sdk.triggers import BaseTrigger

T = TypeVar("T")


@dataclass(repr=False, eq=False)
class FieldsTrigger(BaseTrigger):
    """A trigger that is a dataclass, and is rebuilt from its fields."""

    def serialize(self) -> tuple[str, dict[str, Any]]:
        # A subclass that only changes the constructor is rebuilt as the class that does the waiting.
        kind = next(base for base in type(self).__mro__ if "run" in vars(base))
        return f"{kind.__module__}.{kind.__qualname__}", {each.name: getattr(self, each.name) for each in fields(self)}


async def off_loop(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but with no pool that a few hung servers or mounts could fill."""
    import asyncio
    import contextvars
    import threading
    from concurrent.futures import Future

    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(future)


async def poll(look: Callable[[], T | None], interval: float) -> T:
    """The first true value that `look` returns."""
    import asyncio

    while not (found := await off_loop(look)):
        await asyncio.sleep(interval)
    return found
