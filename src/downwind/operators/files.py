"""Waiting for local files."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from glob import glob
from typing import TYPE_CHECKING, Any

from downwind.operators.polling import FieldsTrigger, poll
from downwind.sdk.exceptions import AirflowException, AirflowNotFoundException
from downwind.sdk.hook import BaseHook
from downwind.sdk.sensor import BaseSensorOperator, wants_deferral
from downwind.sdk.triggers import BaseEventTrigger, TriggerEvent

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
        return self._poke_or_defer(context, _PathTrigger(self.path, self.recursive, self.poke_interval))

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


@dataclass(repr=False, eq=False)
class FileTrigger(FieldsTrigger):
    """Fires with True once a file matches a glob."""

    filepath: str
    recursive: bool = False
    poke_interval: float = 5.0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await self._match()
        yield TriggerEvent(True)

    async def _match(self) -> str:
        return await poll(lambda: _first_match(self.filepath, self.recursive), self.poke_interval)


class _PathTrigger(FileTrigger):
    """Fires with the path itself, which may be gone by the time that the sensor resumes."""

    async def run(self) -> AsyncIterator[TriggerEvent]:
        yield TriggerEvent(await self._match())


@dataclass(repr=False, eq=False)
class FileDeleteTrigger(FieldsTrigger, BaseEventTrigger):
    """Fires with True once a file exists, and deletes it, so that it can watch an asset."""

    filepath: str
    poke_interval: float = 5.0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await poll(lambda: _take(self.filepath), self.poke_interval)
        yield TriggerEvent(True)


@dataclass(repr=False, eq=False)
class DirectoryFileDeleteTrigger(FieldsTrigger, BaseEventTrigger):
    """The same for a named file in a folder. It fires with the file's path."""

    directory: str
    filename: str
    poke_interval: float = 5.0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        path = await poll(lambda: _take(os.path.join(self.directory, self.filename)), self.poke_interval)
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
