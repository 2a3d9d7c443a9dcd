"""Lends a task's channel to a Python program that the task starts."""

from __future__ import annotations

import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import msgspec

from downwind.core import errors, wire
from downwind.core.asks import AnyAsk, Ask
from downwind.core.messages import Progress, Reply
from downwind.sdk import channel

T = TypeVar("T")


class _Request(msgspec.Struct):
    ask: AnyAsk | None = None
    secrets: Sequence[str] = ()


@contextmanager
def lend_channel() -> Iterator[int]:
    """Yields the descriptor that the program must inherit and pass to `connect`."""
    ours, theirs = socket.socketpair()
    thread = threading.Thread(target=_serve, args=(ours,), daemon=True)
    thread.start()
    with theirs:
        try:
            yield theirs.fileno()
        finally:
            theirs.shutdown(socket.SHUT_RDWR)


def _serve(line: socket.socket) -> None:
    with line, line.makefile("rb") as requests, suppress(ConnectionError):
        for text in requests:
            line.sendall(wire.line(_answer(wire.decode(text, _Request))))


def _answer(request: _Request) -> Reply:
    try:
        if request.ask is None:
            channel.current().mask(request.secrets)
            return Reply(0)
        question: Ask[Any] = request.ask
        return Reply(0, wire.raw(channel.ask(question)))
    except errors.Refused as error:
        return Reply.refusing(0, error)
    except channel.NotConnected as error:
        return Reply.refusing(0, errors.Refused(str(error)))


class _Borrowed:
    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._replies = self._socket.makefile("rb")
        self._turn = threading.Lock()

    def ask(self, question: Ask[T]) -> T:
        return self._exchange({"ask": question}).answer_to(question)

    async def ask_async(self, question: Ask[T]) -> T:
        import asyncio

        return await asyncio.to_thread(self.ask, question)

    def mask(self, secrets: Sequence[str]) -> None:
        self._exchange({"secrets": list(secrets)}).unwrap()

    def tell(self, progress: Progress) -> None:
        """Progress is for the task's own process to tell."""

    def _exchange(self, request: dict[str, Any]) -> Reply:
        with self._turn:
            self._socket.sendall(wire.line(request))
            reply: Reply = wire.decode(self._replies.readline(), Reply)
        return reply


def connect(descriptor: int) -> None:
    channel.connect(_Borrowed(descriptor))
