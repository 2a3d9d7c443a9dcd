"""What executing code leaves in a process that a fork would lose or wrongly share."""

from __future__ import annotations

import os
import random
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

_HARMLESS_THREADS = {"jemalloc_bg_thd\n"}  # pyarrow's allocator, which works as well without.

_unseeded: list[random.Random] = []


class Baseline(NamedTuple):
    descriptors: int
    random_state: object
    numpy_state: object


def baseline() -> Baseline:
    return Baseline(len(os.listdir("/dev/fd")), random.getstate(), numpy_random_state())


def obstacle_to_forking(before: Baseline) -> str | None:
    now = baseline()
    if now.descriptors > before.descriptors:
        return "left a file or connection open"
    numpy_has_moved = now.numpy_state != before.numpy_state if before.numpy_state else _is_numpy_seeded()
    if now.random_state != before.random_state or numpy_has_moved:
        return "seeded or drew random numbers"
    if threading.active_count() > 1 or _has_native_threads():
        return "left a thread running"
    return None


def fork() -> int:
    if sys.version_info < (3, 12):
        return os.fork()
    with warnings.catch_warnings(action="ignore"):  # Python warns of any thread, even one that is ready for this.
        return os.fork()


def _has_native_threads() -> bool:
    """A library that is built for forking, such as numpy's OpenBLAS, stops its threads at one. So try it."""
    if not _other_threads():
        return False
    if (child := fork()) == 0:
        os._exit(0)
    with suppress(ChildProcessError):
        os.waitpid(child, 0)
    return bool(_other_threads())


def _other_threads() -> set[str]:
    names = set()
    with suppress(FileNotFoundError):
        for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
            with suppress(OSError):
                names.add(Path(f"/proc/self/task/{thread}/comm").read_text())
    return names - _HARMLESS_THREADS


@contextmanager
def noting_generators() -> Iterator[None]:
    """Remember each `random.Random()` that a library makes as it is imported, for `reseed`."""
    ordinary = random.Random.seed

    def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and random.Random.seed is seed:
            _unseeded.append(generator)
        elif generator in _unseeded:
            _unseeded.remove(generator)
        ordinary(generator, a, version)

    random.Random.seed = seed  # type: ignore[method-assign,assignment]
    try:
        yield
    finally:
        random.Random.seed = ordinary  # type: ignore[method-assign]


def reseed() -> None:
    """Give a new child what importing would have given it. `random` sees to its own global state."""
    for generator in _unseeded:
        generator.seed()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(list(memoryview(os.urandom(16)).cast("I")))


def _is_numpy_seeded() -> bool:
    """Its generator forgets the entropy that it began with, once it is given a seed."""
    with suppress(AttributeError, KeyError):
        return sys.modules["numpy.random"].mtrand._rand._bit_generator._seed_seq is None
    return False


def numpy_random_state() -> object:
    """numpy draws in compiled code, where only the change of state gives it away."""
    with suppress(AttributeError, KeyError):  # It is not imported, or only half.
        state = sys.modules["numpy.random"].get_state(legacy=False)["state"]
        return [part.tobytes() if hasattr(part, "tobytes") else part for part in state.values()]
    return None
