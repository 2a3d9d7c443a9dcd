"""Airflow's `Stats`, as it is with no metrics backend: it takes every figure and sends none."""

from __future__ import annotations

import time


class Timer:
    duration: float | None = None
    """In milliseconds, once stopped."""

    def start(self) -> Timer:
        self._started = time.perf_counter()
        return self

    def stop(self, send: bool = True) -> None:
        self.duration = (time.perf_counter() - self._started) * 1000

    __enter__ = start

    def __exit__(self, *exception: object) -> None:
        self.stop()


class Stats:
    @staticmethod
    def _discard(*args: object, **kwargs: object) -> None:
        pass

    incr = decr = gauge = timing = _discard

    @staticmethod
    def timer(*args: object, **kwargs: object) -> Timer:
        return Timer()
