"""HTTP requests made while a task is deferred, or to watch an asset."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from downwind.operators.http.hook import HttpHook, HttpStatusError
from downwind.operators.polling import FieldsTrigger, off_loop, poll
from downwind.sdk.importing import import_string
from downwind.sdk.triggers import BaseEventTrigger, TriggerEvent

_TRIES = 3
_RETRY_SECONDS = 1


@dataclass(repr=False, eq=False, kw_only=True)
class _RequestTrigger(FieldsTrigger):
    http_conn_id: str = HttpHook.default_conn_name
    auth_type: str | None = None
    """The dotted name of the class."""
    method: str = "GET"
    endpoint: str | None = None
    headers: dict[str, Any] | None = None
    data: Any = None
    extra_options: dict[str, Any] | None = None
    request_kwargs: dict[str, Any] | None = None

    def _send(self) -> Any:
        """A server's own error is tried again, as the official provider does when deferred."""
        import time

        hook = HttpHook(self.method, self.http_conn_id, self.auth_type and import_string(self.auth_type))
        for number in count(1):
            try:
                return hook.run(self.endpoint, self.data, self.headers, self.extra_options, **self.request_kwargs or {})
            except HttpStatusError as error:
                if error.response.status_code < 500 or number == _TRIES:
                    raise
            time.sleep(_RETRY_SECONDS)
        return None


def _answered(response: Any) -> TriggerEvent:
    from downwind.operators.http.session import packed

    return TriggerEvent({"status": "success", "response": packed(response)})


@dataclass(repr=False, eq=False, kw_only=True)
class HttpTrigger(_RequestTrigger):
    """Fires with the response to one request, or with its error."""

    method: str = "POST"

    async def run(self) -> AsyncIterator[TriggerEvent]:
        try:
            event = await off_loop(lambda: _answered(self._send()))
        except Exception as error:
            event = TriggerEvent({"status": "error", "message": str(error)})
        yield event


@dataclass(repr=False, eq=False, kw_only=True)
class HttpSensorTrigger(_RequestTrigger):
    """Fires once a request succeeds."""

    poke_interval: float = 5.0
    not_ready_codes: Sequence[str] = ("404",)

    async def run(self) -> AsyncIterator[TriggerEvent]:
        yield TriggerEvent(await poll(self._is_up, self.poke_interval))

    def _is_up(self) -> bool:
        try:
            self._send()
        except HttpStatusError as error:
            if str(error).startswith(tuple(self.not_ready_codes)):
                return False
            raise
        return True


@dataclass(repr=False, eq=False)
class HttpEventTrigger(_RequestTrigger, BaseEventTrigger):
    """Fires with the first response that passes the `async` function named by `response_check_path`."""

    response_check_path: str
    poll_interval: float = 60.0
    max_consecutive_failures: int = 10

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        check, failures = import_string(self.response_check_path), 0
        while True:
            try:
                response = await off_loop(self._send)
                if await check(response):
                    break
                failures = 0
            except Exception:
                failures += 1
                if failures >= self.max_consecutive_failures:
                    raise
                self.log.exception("The request or its check failed, and will be tried again.")
            await asyncio.sleep(self.poll_interval)
        yield _answered(response)
