"""Every operation that is served."""

from __future__ import annotations

from downwind.api import accounts
from downwind.api.v2 import clearing, connections, dags, files, instances, marks, pools, runs, tasks, variables, xcoms

_MODULES = (accounts, dags, files, tasks, runs, instances, marks, clearing, xcoms, variables, connections, pools)

OPERATIONS = [operation for module in _MODULES for operation in module.routes.operations]
