"""The carriers of all the executors that are in use."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Callable, Collection, Iterable
from importlib import import_module

from downwind.core.executors import CELERY, KUBERNETES, LOCAL
from downwind.executors.carriers import Carrier, Delayed, Delivery, Forget, Gone, Tell
from downwind.settings import SettingError, Settings

_CARRIERS = {CELERY: ("celery", "CeleryCarrier"), KUBERNETES: ("kubernetes", "KubernetesCarrier")}


def check(settings: Settings) -> None:
    """Raise if one of the executors cannot be had."""
    for kind in _kinds(settings).values():
        kind.check(settings)


def _kinds(settings: Settings) -> dict[str, type[Carrier]]:
    if unknown := [name for name in settings.executors.remote if name not in _CARRIERS]:
        known = ", ".join((LOCAL, *_CARRIERS))
        raise SettingError(f"[core] executor names {unknown[0]}, which Downwind lacks. Choose among {known}.")
    places = {name: _CARRIERS[name] for name in settings.executors.remote}
    return {name: getattr(import_module(f"{__package__}.{module}"), kind) for name, (module, kind) in places.items()}


class Fleet:
    """Becomes readable when a carrier has told something."""

    def __init__(self, settings: Settings, tell: Tell, open_launches: Callable[[str], Collection[str]]) -> None:
        self._tell = tell
        self._bell, self._rope = socket.socketpair()
        self._rope.setblocking(False)
        self._carriers = {
            name: kind(settings, self._ring, open_launches(name)) for name, kind in _kinds(settings).items()
        }

    def fileno(self) -> int:
        return self._bell.fileno()

    def drain(self) -> None:
        self._bell.recv(4096)

    def deliver(self, deliveries: Iterable[tuple[str, Delivery]]) -> None:
        for executor, delivery in deliveries:
            if (carrier := self._carriers.get(executor)) is None:
                continue
            if isinstance(delivery, Forget):
                carrier.forget(delivery.launch_id)
            else:
                carrier.send(delivery)

    def close(self) -> None:
        for carrier in self._carriers.values():
            carrier.close()
        self._bell.close()
        self._rope.close()

    def _ring(self, news: Delayed | Gone) -> None:
        self._tell(news)
        with contextlib.suppress(OSError):  # It was rung plenty already, or we lead no longer.
            self._rope.send(b".")
