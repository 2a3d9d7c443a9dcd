"""Waiting for local files."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import timedelta
from functools import cached_property
from glob import glob
from typing import TYPE_CHECKING, Any

from downwind.sdk.exceptions import AirflowException, AirflowNotFoundException
from downwind.sdk.hook import BaseHook
from downwind.sdk.sensor import BaseSensorOperator, wants_deferral
from downwind.sdk.triggers import BaseEventTrigger, BaseTrigger, TriggerEvent

if TYPE_CHECKING:
    from downwind.sdk.connection import Connection
    from downwind.sdk.context import Context


class FSHook(BaseHook):
    """The folder that a connection names in its `path` extra. Without a connection, `fs_default` is `/`."""

    conn_name_attr = "fs_conn_id"
    default_conn_name = "fs_default"
    conn_type = "fs"
    hook_name = "File (path)"

    def __init__(self, fs_conn_id: str = default_conn_name, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.conn: Connection | None = None
        try:
            self.conn = self.get_connection(fs_conn_id)
        except AirflowNotFoundException:
            if fs_conn_id != self.default_conn_name:
                raise
        self.basepath: str = self.conn.extra_dejson.get("path", "") if self.conn else "/"

    def get_conn(self) -> None:
        return None

    def get_path(self) -> str:
        return self.basepath

    def test_connection(self) -> tuple[bool, str]:
        if not self.basepath:
            return False, "The connection has no `path` in its extras."
        exists = os.path.exists(self.basepath)
        return exists, f"{self.basepath} {'exists' if exists else 'does not exist'}."


class FileSensor(BaseSensorOperator):
    """Waits for a file that matches a glob, or for a matching folder to hold one. Pushes the match as XCom `path`."""

    template_fields: Sequence[str] = ("filepath", "fs_conn_id")
    ui_color = "#91818a"

    def __init__(
        self,
        *,
        filepath: str,
        fs_conn_id: str = FSHook.default_conn_name,
        recursive: bool = False,
        deferrable: bool | None = None,
        start_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filepath = filepath
        self.fs_conn_id = fs_conn_id
        self.recursive = recursive
        self.deferrable = wants_deferral(deferrable)

    @cached_property
    def path(self) -> str:
        return os.path.join(FSHook(self.fs_conn_id).get_path(), self.filepath)

    def poke(self, context: Context) -> bool:
        self.log.info("Poking for file %s", self.path)
        found = _first_match(self.path, self.recursive)
        if found:
            self._announce(context, found)
        return bool(found)

    def execute(self, context: Context) -> Any:
        if not self.deferrable:
            return super().execute(context)
        if not self._guarded_poke(context):
            trigger = _PathTrigger(self.path, self.recursive, self.poke_interval)
            self.defer(trigger=trigger, method_name="execute_complete", timeout=timedelta(seconds=self.timeout))
        return None

    def execute_complete(self, context: Context, event: str | bool | None = None) -> None:
        if not event:
            raise AirflowException(f"No file matches {self.filepath}.")
        if isinstance(event, str):
            self._announce(context, event)

    def _announce(self, context: Context, path: str) -> None:
        self.log.info("Found %s", path)
        # Users also call `poke` by hand, with an empty context.
        if self.do_xcom_push and context and "ti" in context:
            context["ti"].xcom_push(key="path", value=path)


class FileTrigger(BaseTrigger):
    """Fires with True once a file matches a glob."""

    def __init__(self, filepath: str, recursive: bool = False, poke_interval: float = 5.0, **kwargs: Any) -> None:
        super().__init__()
        self.filepath = filepath
        self.recursive = recursive
        self.poke_interval = poke_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {"filepath": self.filepath, "recursive": self.recursive, "poke_interval": self.poke_interval}
        return f"{__name__}.FileTrigger", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await self._match()
        yield TriggerEvent(True)

    async def _match(self) -> str:
        return await _poll(lambda: _first_match(self.filepath, self.recursive), self.poke_interval)


class _PathTrigger(FileTrigger):
    """Fires with the path itself, which may be gone by the time that the sensor resumes."""

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}._PathTrigger", super().serialize()[1]

    async def run(self) -> AsyncIterator[TriggerEvent]:
        yield TriggerEvent(await self._match())


class FileDeleteTrigger(BaseEventTrigger):
    """Fires with True once a file exists, and deletes it, so that it can watch an asset."""

    def __init__(self, filepath: str, poke_interval: float = 5.0, **kwargs: Any) -> None:
        super().__init__()
        self.filepath = filepath
        self.poke_interval = poke_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.FileDeleteTrigger", {"filepath": self.filepath, "poke_interval": self.poke_interval}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await _poll(lambda: _take(self.filepath), self.poke_interval)
        yield TriggerEvent(True)


class DirectoryFileDeleteTrigger(BaseEventTrigger):
    """The same for a named file in a folder. It fires with the file's path."""

    def __init__(self, *, directory: str, filename: str, poke_interval: float = 5.0) -> None:
        super().__init__()
        self.directory = directory
        self.filename = filename
        self.poke_interval = poke_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {"directory": self.directory, "filename": self.filename, "poke_interval": self.poke_interval}
        return f"{__name__}.DirectoryFileDeleteTrigger", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        path = await _poll(lambda: _take(os.path.join(self.directory, self.filename)), self.poke_interval)
        yield TriggerEvent({"filepath": path})


def _first_match(pattern: str, recursive: bool) -> str | None:
    for path in sorted(glob(pattern, recursive=recursive)):
        if os.path.isfile(path) or any(files for _, _, files in os.walk(path)):
            return path
    return None


def _take(path: str) -> str | None:
    try:
        os.remove(path)
    except FileNotFoundError:
        return None
    return path


async def _poll(look: Callable[[], str | None], interval: float) -> str:
    import asyncio

    # On a thread, so that a slow mount holds up no other trigger.
    while not (path := await asyncio.to_thread(look)):
        await asyncio.sleep(interval)
    return path
