"""What this process has used, by the kernel's own count."""

from __future__ import annotations

import resource
import sys

from downwind.core.records import Usage

_MEMORY_UNIT = 1 if sys.platform == "darwin" else 1024


def so_far() -> Usage:
    """With the children that it has waited for. The peak is that of the largest single process."""
    both = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = sum(each.ru_utime + each.ru_stime for each in both)
    return Usage(round(cpu_seconds, 3), max(each.ru_maxrss for each in both) * _MEMORY_UNIT)
