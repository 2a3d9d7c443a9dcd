"""How long a report may wait for company. A commit costs the scheduler nearly as much for one report as for five.

None waits unless more are about to follow, and there is other work for every core in the meantime.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import takewhile
from time import monotonic

from downwind.worker.launches import Attempt

PARSE_PATIENCE = 0.05
END_PATIENCE = 0.02
_BRISK = 0.1
"""A launch that is older than this many seconds may well go on for long."""
_CORES = os.cpu_count() or 1


def is_swamped(newest_first: Iterable[Attempt]) -> bool:
    """Whether short tasks are queueing for the cores, so that one more launch would only join the queue."""
    since = monotonic() - _BRISK
    brisk = takewhile(lambda attempt: attempt.ordered_at > since, newest_first)
    return sum(not attempt.is_over for attempt in brisk) > _CORES and _runnable() > _CORES


def _runnable() -> int:
    """The threads of the whole machine that have a core or wait for one. Only Linux tells."""
    try:
        with open("/proc/loadavg", "rb", buffering=0) as file:
            return int(file.read(128).split()[3].partition(b"/")[0])
    except (OSError, IndexError, ValueError):
        return 0
