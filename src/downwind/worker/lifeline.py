"""Keeping the launches of a scheduler's own worker alive when a scheduler on another machine takes over."""

from __future__ import annotations

from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING

from downwind.core.messages import Pulse, Reply, StopTrigger
from downwind.worker.attempts import Attempts
from downwind.worker.link import Link
from downwind.worker.triggers import Triggers
from downwind.worker.work import Site

if TYPE_CHECKING:
    from downwind.core.remote import Grant
    from downwind.worker.uplink import Uplink

_SILENCE = 7
"""Seconds without a pulse, of which there is one every three. A standby takes over after nine."""


class Lifeline:
    """Once the pulse stops, the worker acts as a remote one would: it reports to an API server, and if that fails for
    too long, stops its tasks before they are tried again. It does neither where no other scheduler stands by.
    """

    def __init__(self, site: Site, link: Link, attempts: Attempts, triggers: Triggers) -> None:
        self._site = site
        self._link = link
        self._attempts = attempts
        self._triggers = triggers
        self._pulse = Pulse()
        self._heard_at = 0.0
        self._silence = site.loop.timer(self._on_silence)

    @cached_property
    def _uplink(self) -> Uplink:
        from downwind.worker.uplink import Uplink  # It loads HTTP and TLS, which most workers never need.

        return Uplink(self._site.loop, self._site.settings.execution_servers, self)

    def on_pulse(self, pulse: Pulse) -> None:
        self._pulse, self._heard_at = pulse, monotonic()
        if self._link.detour:
            self._link.detour = None
            for launch_id in list(self._uplink.leases):
                self._uplink.drop(launch_id)
        if pulse.token:
            self._silence.start(_SILENCE)
        else:
            self._silence.cancel()

    def close(self, launch_id: str) -> None:
        if self._link.detour:
            self._uplink.close(launch_id)

    def _on_silence(self) -> None:
        assert self._pulse.token
        self._link.hang_up()  # If it was only slow, our next hello squares the books.
        for trigger_id in list(self._triggers.waits):
            self._triggers.stop(StopTrigger(trigger_id))
        for launch_id in self._attempts:
            self._uplink.adopt(launch_id, self._pulse.token, self._pulse.timeout, self._heard_at)
        self._link.detour = self._uplink.send
        for request in self._link.held():
            self._uplink.send(request)

    def on_reply(self, reply: Reply) -> None:
        self._link.settle(reply)

    def on_stop(self, launch_id: str, reason: str, grace: float | None) -> None:
        self._attempts.stop(launch_id, reason, grace)

    def on_void(self, launch_id: str) -> None:
        """Nobody has taken over yet, or our own scheduler is back."""

    def on_grant(self, grant: Grant) -> None:
        raise AssertionError("It claims nothing.")
