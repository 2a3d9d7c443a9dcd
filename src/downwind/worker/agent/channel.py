"""An agent's end of its sockets to the supervisor. It is the channel that user code asks through."""

from __future__ import annotations

import os
import socket
from collections import deque
from collections.abc import Callable, Sequence
from itertools import count
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from downwind.core import limits, wire
from downwind.core.asks import Ask
from downwind.core.messages import Progress, Reply
from downwind.worker.agent.orphans import perish
from downwind.worker.protocol import Call, Command, Mask, Question, TriggerCommand

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")

_CHUNK = 1 << 16


class _Line:
    def __init__(self, control: socket.socket) -> None:
        self.socket, theirs = socket.socketpair()
        self.socket.setblocking(True)  # Whatever `socket.setdefaulttimeout` says.
        self._replies = wire.Lines(Reply)
        try:
            socket.send_fds(control, [b"."], [theirs.fileno()])
        except ConnectionError:
            perish()
        finally:
            theirs.close()

    def send(self, message: object) -> None:
        line = wire.line(message)
        limits.check_message(line)  # The worker would hang up. This way, the code that is at fault hears why.
        try:
            self.socket.sendall(line)
        except ConnectionError:
            perish()

    def call(self, message: object) -> Reply:
        self.send(message)
        while not (replies := self.receive()):
            pass
        return replies[0]

    def receive(self) -> list[Reply]:
        try:
            return self._replies.feed(self.socket.recv(_CHUNK) or perish())
        except ConnectionError:
            perish()


class _SharedLine(_Line):
    """Carries all the calls of one event loop."""

    def __init__(self, control: socket.socket, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(control)
        self.waiting: dict[int, asyncio.Future[Reply]] = {}
        loop.add_reader(self.socket.fileno(), self._wake)

    def _wake(self) -> None:
        for reply in self.receive():
            if (future := self.waiting.get(reply.id)) and not future.done():
                future.set_result(reply)

    def __del__(self) -> None:
        self.socket.close()


class AgentChannel:
    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.commands: deque[Command | TriggerCommand | None] = deque()
        self.descriptors: list[int] = []
        """Those that came with the commands."""
        self._incoming = wire.Lines(Command | TriggerCommand | None)
        self._idle: list[_Line] = []
        self._shared: WeakKeyDictionary[asyncio.AbstractEventLoop, _SharedLine] = WeakKeyDictionary()
        self._ids = count(1)
        os.register_at_fork(after_in_child=self._drop_lines)

    def receive_commands(self) -> None:
        """Wait for more. None is a dismissal."""
        try:
            data, descriptors, _, _ = socket.recv_fds(self.control, _CHUNK, 2)
        except ConnectionError:
            data, descriptors = b"", []
        self.descriptors += descriptors
        self.commands += self._incoming.feed(data or perish())

    def switch(self, control: int) -> None:
        """A newly forked agent leaves its parent's socket for its own."""
        os.dup2(control, self.control.fileno(), inheritable=False)
        os.close(control)
        self.commands.clear()
        self._incoming = wire.Lines(Command | TriggerCommand | None)

    def say(self, notice: object) -> None:
        self._on_a_line(_Line.send, notice)

    def call(self, call: Call) -> Reply:
        return self._on_a_line(_Line.call, call)

    async def call_async(self, call: Call) -> Reply:
        import asyncio

        loop = asyncio.get_running_loop()
        if loop not in self._shared:
            self._shared[loop] = _SharedLine(self.control, loop)
        line = self._shared[loop]
        call.id = next(self._ids)
        line.waiting[call.id] = loop.create_future()
        try:
            line.send(call)
            return await line.waiting[call.id]
        finally:
            del line.waiting[call.id]

    def ask(self, question: Ask[T]) -> T:
        return self.call(Question(wire.raw(question))).answer_to(question)

    async def ask_async(self, question: Ask[T]) -> T:
        return (await self.call_async(Question(wire.raw(question)))).answer_to(question)

    def mask(self, secrets: Sequence[str]) -> None:
        self.call(Mask(tuple(secret.encode(errors="backslashreplace").decode() for secret in secrets)))

    def tell(self, progress: Progress) -> None:
        self.say(progress)

    def _on_a_line(self, speak: Callable[[_Line, object], T], message: object) -> T:
        """No lock is held, so a signal handler may ask while the code that it interrupted is waiting."""
        try:
            line = self._idle.pop()
        except IndexError:
            line = _Line(self.control)
        try:
            result = speak(line, message)
        except BaseException:  # A timeout may have cut a message short, or left a reply to come.
            line.socket.close()
            raise
        self._idle.append(line)
        return result

    def _drop_lines(self) -> None:
        while self._idle:
            self._idle.pop().socket.close()
        self._shared.clear()
