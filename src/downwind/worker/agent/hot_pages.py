"""Copies, in one system call and ahead of time, the pages that a child is going to write to.

Most of a short task's time would otherwise go on a thousand copy-on-write faults, since Python writes to every object
that it so much as reads. Children of one parent touch much the same pages, so the first to finish tells the rest.
This changes no memory's contents. It needs Linux 6.13, and does nothing on earlier ones.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import re
from contextlib import suppress
from pathlib import Path

_SYS_PROCESS_MADVISE = 440
_MADV_POPULATE_WRITE = 23
_MOST_RANGES = 1023
_MOST_BYTES = 12 << 20
_LARGEST_REGION = 256 << 20
_PRIVATE_PAGES = re.compile(b"\x81+")
"""The top byte of a `pagemap` entry: the page is present, and mapped by this process alone."""

_syscall = ctypes.CDLL(None).syscall
_Table = ctypes.c_size_t * (2 * _MOST_RANGES + 1)
"""The number of ranges, and then each as a `struct iovec`."""


class HotPages:
    """Made in a parent, and used in its children."""

    def __init__(self) -> None:
        self._table = _Table.from_buffer(mmap.mmap(-1, ctypes.sizeof(_Table)))
        self._ranges = ctypes.byref(self._table, ctypes.sizeof(ctypes.c_size_t))
        self._regions: list[tuple[int, int]] = []
        with suppress(OSError):
            found = re.findall(rb"(?m)^(\w+)-(\w+) rw-p", Path("/proc/self/maps").read_bytes())
            self._regions = [(int(start, 16), int(end, 16)) for start, end in found]

    def copy(self) -> None:
        if count := self._table[0]:
            with suppress(OSError, AttributeError):
                me = os.pidfd_open(os.getpid())
                _syscall(_SYS_PROCESS_MADVISE, me, self._ranges, ctypes.c_size_t(count), _MADV_POPULATE_WRITE, 0)
                os.close(me)

    def learn(self) -> None:
        if self._table[0]:
            return
        with suppress(OSError):
            ranges = self._written()
            if sum(length for _, length in ranges) <= _MOST_BYTES:  # Or this child was not like the others.
                ranges = sorted(sorted(ranges, key=lambda each: -each[1])[:_MOST_RANGES])
                self._table[1 : 1 + 2 * len(ranges)] = [number for each in ranges for number in each]
                self._table[0] = len(ranges)

    def _written(self) -> list[tuple[int, int]]:
        page = mmap.PAGESIZE
        with open("/proc/self/pagemap", "rb", buffering=0) as pagemap:
            entries = [
                (start, os.pread(pagemap.fileno(), (end - start) // page * 8, start // page * 8))
                for start, end in self._regions
                if end - start <= _LARGEST_REGION
            ]
        runs = ((start, run) for start, data in entries for run in _PRIVATE_PAGES.finditer(data[7::8]))
        return [(start + run.start() * page, len(run[0]) * page) for start, run in runs]
