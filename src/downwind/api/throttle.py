"""Slowing down whoever guesses at passwords."""

from __future__ import annotations

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from starlette.exceptions import HTTPException

_WINDOW = 60
_PER_USER = 5
_PER_ADDRESS = 30


class Throttle:
    """Counts failures by address, and not by user alone, which would let a stranger lock a user out."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures: OrderedDict[Hashable, list[float]] = OrderedDict()
        self._lock = threading.Lock()

    def check(self, address: str, username: str) -> None:
        now = self._clock()
        with self._lock:
            for key, most in ((address, _PER_ADDRESS), ((address, username), _PER_USER)):
                times = self._failures.get(key, [])
                if len(times) >= most and (wait := math.ceil(times[-most] + _WINDOW - now)) > 0:
                    message = f"Too many logins have failed. Try again in {wait} seconds."
                    raise HTTPException(429, message, {"Retry-After": str(wait)})

    def fail(self, address: str, username: str) -> None:
        now = self._clock()
        with self._lock:
            for key in (address, (address, username)):
                self._failures[key] = [*self._failures.pop(key, [])[-_PER_ADDRESS:], now]
            while next(iter(self._failures.values()))[-1] + _WINDOW < now:
                self._failures.popitem(last=False)
