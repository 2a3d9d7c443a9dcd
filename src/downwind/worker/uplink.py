"""Speaking for launches through the API servers: claims, heartbeats, requests and logs."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Protocol

from msgspec import Raw

from downwind.core import wire
from downwind.core.asks import AwaitNews
from downwind.core.messages import Reply, Request
from downwind.core.remote import BEATS, KILL_AT, STOP_AT, Answer, Claim, Grant, Letter, Renewals
from downwind.worker.loop import Loop, Timer
from downwind.worker.posting import Poster
from downwind.worker.spool import PIECE, Spool

_LINGER = 0.2
"""Seconds that a log, or a last letter, waits for something more urgent to travel with."""
_BATCH = 16 << 20
"""Bytes after which a post takes no further letter."""
_FIRST_POLL, _SLOWEST_POLL = 0.004, 0.5
_EXCHANGE_TIMEOUT = 10


class Client(Protocol):
    """Whoever runs the launches."""

    def on_reply(self, reply: Reply) -> None: ...
    def on_grant(self, grant: Grant) -> None: ...
    def on_stop(self, launch_id: str, reason: str, grace: float | None) -> None: ...
    def on_void(self, launch_id: str) -> None:
        """No server knows its token."""


@dataclass
class _Lease:
    token: str
    fence: Timer
    claim: Claim | None = None
    renewed_at: float = 0
    requests: dict[int, Request] = field(default_factory=dict)
    log: Spool = field(default_factory=Spool)
    is_closing: bool = False


class Uplink:
    def __init__(self, loop: Loop, servers: Sequence[str], client: Client) -> None:
        self.leases: dict[str, _Lease] = {}
        self._loop = loop
        self._client = client
        self._letters = Poster(loop, servers, "exchange", list[Answer])
        self._heartbeats = Poster(loop, servers, "heartbeat", Renewals)
        self._timeout = 0.0
        self._poll = _FIRST_POLL
        self._is_behind = False
        self._is_watched = False
        self._exchange_timer = loop.timer(self._exchange)
        self._beat_timer = loop.timer(self._beat)

    @property
    def is_in_vain(self) -> bool:
        """It holds nothing but claims, and no server takes those."""
        return self._letters.reaches is False and all(lease.claim for lease in self.leases.values())

    def watch(self, on_reach: Callable[[str | None], object]) -> None:
        """Tell whether a server answers, now and at each change. Until one does, it posts even with nothing to say."""
        self._letters.on_reach = on_reach
        self._is_watched = True
        self._exchange_timer.start_within(0)

    def claim(self, launch_id: str, claim: Claim) -> None:
        self.leases[launch_id] = _Lease(os.urandom(24).hex(), self._loop.timer(self._fence, launch_id), claim)
        self._hurry()

    def adopt(self, launch_id: str, token: str, timeout: float, renewed_at: float) -> None:
        """Speak for a launch that was not claimed here."""
        self.leases[launch_id] = _Lease(token, self._loop.timer(self._fence, launch_id))
        self._timeout = timeout
        self._renew(self.leases[launch_id], renewed_at)
        self._beat_timer.start_within(0)

    def send(self, request: Request) -> None:
        if lease := self.leases.get(request.launch_id or ""):
            lease.requests[request.id] = request
            if isinstance(request.body, AwaitNews):
                no_news = Reply(request.id, wire.raw(False))
                self._loop.timer(self._take_reply, lease, no_news).start(request.body.seconds)
            self._hurry()

    def log(self, launch_id: str, text: bytes) -> None:
        if lease := self.leases.get(launch_id):
            lease.log.add(text)
            self._exchange_timer.start_within(_LINGER)

    def close(self, launch_id: str, *, at_once: bool = False) -> None:
        if lease := self.leases.get(launch_id):
            lease.is_closing = True
            lease.requests = {key: one for key, one in lease.requests.items() if not isinstance(one.body, AwaitNews)}
            self._exchange_timer.start_within(0 if at_once else _LINGER)

    def drop(self, launch_id: str) -> None:
        if lease := self.leases.pop(launch_id, None):
            lease.fence.cancel()

    # Letters.

    def _hurry(self) -> None:
        self._poll = _FIRST_POLL
        self._exchange_timer.start_within(self._letters.pause)

    def _exchange(self) -> None:
        self._is_behind = self._letters.is_busy
        if self._is_behind:
            return
        letters, encoded, room = list[Letter](), list[Raw](), _BATCH
        for launch_id, lease in list(self.leases.items()):
            if room <= 0:
                self._is_behind = True
            elif lease.claim or lease.requests or lease.log or lease.is_closing:
                letters.append(self._letter(launch_id, lease))
                encoded.append(wire.raw(letters[-1]))
                room -= len(encoded[-1])
                self.leases[launch_id] = self.leases.pop(launch_id)  # Whoever is left out goes first next time.
        if letters or (self._is_watched and (self._letters.failures or not self._letters.reaches)):
            then = partial(self._on_answers, letters, monotonic())
            self._letters.post(encoded, _EXCHANGE_TIMEOUT, then, self._voucher(letters))

    def _voucher(self, letters: list[Letter]) -> str:
        """A large body is read only for a launch that the server knows. Each takes its turn, in case one is void."""
        held = [letter for letter in letters if not letter.claim] or letters
        letter = held[self._letters.failures % len(held)] if held else None
        return f"{letter.launch_id}:{letter.token}" if letter else ""

    def _letter(self, launch_id: str, lease: _Lease) -> Letter:
        may_repeat, piece = bool(lease.log.piece), lease.log.next_piece()
        is_last = lease.is_closing and not lease.requests and len(lease.log) == len(piece)
        return Letter(launch_id, lease.token, lease.claim, piece, may_repeat, list(lease.requests.values()), is_last)

    def _on_answers(self, letters: list[Letter], sent_at: float, answers: list[Answer] | None) -> None:
        if answers is None or self._is_behind:
            self._exchange_timer.start(self._letters.pause)
        for letter, answer in zip(letters, answers or (), strict=False):
            if lease := self.leases.get(letter.launch_id):
                self._on_answer(letter, lease, answer, sent_at)
        self._poll = min(2 * self._poll, _SLOWEST_POLL)

    def _on_answer(self, letter: Letter, lease: _Lease, answer: Answer, sent_at: float) -> None:
        lease.log.piece = b""
        if letter.is_last:
            self.drop(letter.launch_id)
        if answer.is_void or letter.is_last:
            self._client.on_void(letter.launch_id)
        elif answer.grant and lease.claim and monotonic() - sent_at >= STOP_AT * answer.grant.timeout:
            self._hurry()  # It may have been given up since, so it is claimed again.
        elif answer.grant and lease.claim:
            lease.claim, self._timeout = None, answer.grant.timeout
            self._renew(lease, sent_at)
            self._beat_timer.start_within(self._timeout / BEATS)
            self._client.on_grant(answer.grant)
        for reply in answer.replies:
            self._take_reply(lease, reply)
        if len(lease.log) >= PIECE:
            self._exchange_timer.start_within(0)
        elif lease.requests or lease.log or lease.is_closing:
            self._exchange_timer.start_within(self._poll if lease.requests else _LINGER)

    def _take_reply(self, lease: _Lease, reply: Reply) -> None:
        if lease.requests.pop(reply.id, None):
            self._client.on_reply(reply)

    # Heartbeats.

    def _beat(self) -> None:
        tokens = {launch_id: lease.token for launch_id, lease in self.leases.items() if not lease.claim}
        if tokens and not self._heartbeats.is_busy:
            self._heartbeats.post(tokens, 2 * self._timeout / BEATS, partial(self._on_renewals, monotonic()))

    def _on_renewals(self, sent_at: float, renewals: Renewals | None) -> None:
        self._beat_timer.start(self._timeout / BEATS if renewals else self._heartbeats.pause)
        if renewals is None:
            return
        for launch_id in self.leases.keys() & renewals.renewed:
            self._renew(self.leases[launch_id], sent_at)
        for launch_id in self.leases.keys() & renewals.stops.keys():
            self._client.on_stop(launch_id, renewals.stops[launch_id], None)
        for launch_id in self.leases.keys() & renewals.void:
            self._client.on_void(launch_id)

    def _renew(self, lease: _Lease, at: float) -> None:
        lease.renewed_at = at
        lease.fence.start(at + STOP_AT * self._timeout - monotonic())

    def _fence(self, launch_id: str) -> None:
        silence = monotonic() - self.leases[launch_id].renewed_at
        reason = f"its worker was cut off from the API server for {silence:.0f} seconds"
        self._client.on_stop(launch_id, reason, max(KILL_AT * self._timeout - silence, 0))
