"""What a deferred task, or an asset's watcher, waits on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from downwind.core.assets import TriggerSpec
from downwind.sdk.log import LoggingMixin
from downwind.sdk.states import TaskInstanceState

if TYPE_CHECKING:
    from downwind.sdk.shared_streams import SharedStreamProducer


@dataclass
class StartTriggerArgs:
    trigger_cls: str
    next_method: str
    trigger_kwargs: dict[str, Any] | None = None
    next_kwargs: dict[str, Any] | None = None
    timeout: timedelta | None = None


class TriggerEvent:
    def __init__(self, payload: Any) -> None:
        self.payload = payload

    def __repr__(self) -> str:
        return f"TriggerEvent<{self.payload!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TriggerEvent) and vars(self) == vars(other)


class BaseTaskEndEvent(TriggerEvent):
    """Ends the deferred task where it is, without running it again."""

    task_instance_state: TaskInstanceState

    def __init__(self, *, xcoms: dict[str, Any] | None = None) -> None:
        super().__init__(self.task_instance_state)
        self.xcoms = xcoms


class TaskSuccessEvent(BaseTaskEndEvent):
    task_instance_state = TaskInstanceState.SUCCESS


class TaskFailedEvent(BaseTaskEndEvent):
    task_instance_state = TaskInstanceState.FAILED


class TaskSkippedEvent(BaseTaskEndEvent):
    task_instance_state = TaskInstanceState.SKIPPED


class BaseTrigger(ABC, LoggingMixin):
    """It is rebuilt from `serialize()` in another process, where it shares one event loop with many others."""

    task_instance: Any = None
    trigger_id: str | None = None

    def __init__(self, **kwargs: Any) -> None:
        super().__init__()

    @abstractmethod
    def serialize(self) -> tuple[str, dict[str, Any]]:
        """The dotted name of the class, and the keyword arguments that rebuild it."""

    @abstractmethod
    def run(self) -> AsyncIterator[TriggerEvent]:
        """An `async def` that yields an event when it has happened."""

    async def cleanup(self) -> None:
        """Called however `run` ended."""

    async def on_kill(self) -> None:
        """Called when a user clears or marks the task that waits on this."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # Its arguments often hold credentials.


class BaseEventTrigger(BaseTrigger):
    """A trigger that may watch an asset."""

    asset_state_store: Any = None
    """Set while it watches one."""

    def shared_stream_key(self) -> Hashable | None:
        """Watchers that give the same key read one stream, each through `filter_shared_stream` in place of `run`."""
        return None

    @classmethod
    def create_shared_stream_producer(cls, kwargs: dict[str, Any]) -> SharedStreamProducer | None:
        """For a broker that wants acknowledgements. Without one, `open_shared_stream` gives the messages."""
        return None

    @classmethod
    def open_shared_stream(cls, kwargs: dict[str, Any]) -> AsyncIterator[Any]:
        raise NotImplementedError(f"{cls.__name__} has a shared_stream_key, so it needs open_shared_stream too.")

    def filter_shared_stream(self, shared_stream: AsyncIterator[Any]) -> AsyncIterator[TriggerEvent]:
        raise NotImplementedError(f"{type(self).__name__} has a shared_stream_key, so it needs filter_shared_stream.")


def trigger_spec(classpath: str, kwargs: dict[str, Any]) -> TriggerSpec:
    """Use as `trigger_spec(*trigger.serialize())`."""
    from downwind.sdk import serde

    return TriggerSpec(classpath, serde.dumps(kwargs, faithful=True))
