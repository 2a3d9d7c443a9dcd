"""What workers on other machines call. No user's token works here, and a launch's works nowhere else."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from downwind.actions import remote
from downwind.core import limits, wire
from downwind.core.remote import Letter
from downwind.store.database import Database

_LARGEST_UNSEEN = 1 << 20
"""A larger body is read only if its request names a launch and that launch's token."""
_LARGEST = 1 << 30
_DEEPEST = limits.DEEPEST_MESSAGE + 10  # What a task may send, inside a letter.
_FEW_ENOUGH = msgspec.Meta(max_length=10_000)  # Launches of one worker. Each is a parameter of one query.
_LETTERS, _TOKENS = Annotated[list[Letter], _FEW_ENOUGH], Annotated[dict[str, str], _FEW_ENOUGH]


class Execution:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Threads of their own, so that neither users' requests nor a long write can hold up a heartbeat.
        self._for_letters = ThreadPoolExecutor(6, "letters")
        self._for_heartbeats = ThreadPoolExecutor(2, "heartbeats")

    async def serve(self, request: Request) -> Response:
        match request.path_params["call"]:
            case "exchange":
                return await self._serve(request, self._for_letters, _LETTERS, remote.exchange)
            case "heartbeat":
                return await self._serve(request, self._for_heartbeats, _TOKENS, remote.renew)
        raise HTTPException(404)

    async def _serve(
        self, request: Request, threads: ThreadPoolExecutor, kind: Any, act: Callable[[Database, Any], object]
    ) -> Response:
        def in_thread(function: Callable[..., Any], *arguments: object) -> Awaitable[Any]:
            return asyncio.get_running_loop().run_in_executor(threads, function, *arguments)

        def answer(body: bytes) -> bytes:
            if limits.is_deeper(body, _DEEPEST):
                raise HTTPException(400, f"The body may be nested {_DEEPEST} deep.")
            try:
                said = wire.decode(body, kind)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise HTTPException(400, f"{error}. Do the worker and the server run the same Downwind?") from None
            return wire.encode(act(self._database, said))

        size = int(request.headers.get("content-length", -1))
        if not 0 <= size <= _LARGEST or "transfer-encoding" in request.headers:  # Chunks would outweigh the length.
            raise HTTPException(413, f"Give a Content-Length of up to {_LARGEST:,} bytes.", {"Connection": "close"})
        launch_id, _, token = request.headers.get("authorization", "").removeprefix("Bearer ").partition(":")
        if size > _LARGEST_UNSEEN and not await in_thread(remote.holds, self._database, launch_id, token):
            raise HTTPException(401, "The token is not that of a running launch.")
        return Response(await in_thread(answer, await request.body()), media_type="application/json")
