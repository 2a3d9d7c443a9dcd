"""Every operation that is served."""

from __future__ import annotations

from functools import cache
from typing import Any

from downwind.api import accounts, metrics, oidc, openapi, v1
from downwind.api.calls import Call
from downwind.api.routing import ANYONE, Routes
from downwind.api.v2 import (
    assets,
    audit,
    backfills,
    clearing,
    connection_tests,
    connections,
    dags,
    deadlines,
    files,
    health,
    human_input,
    instances,
    logs,
    marks,
    partitions,
    pools,
    runs,
    setup,
    state_stores,
    tasks,
    variables,
    why,
    xcoms,
)

routes = Routes("Setup", prefix="")


@routes.get("/openapi.json", ANYONE)
def get_openapi(call: Call) -> dict[str, Any]:
    return _document()


@cache
def _document() -> dict[str, Any]:
    return openapi.document(OPERATIONS)


_MODULES = (
    human_input,
    *(state_stores, partitions),
    *(accounts, oidc, dags, files, tasks, runs, instances, logs, marks, clearing, why, xcoms, backfills, assets),
    *(variables, connections, connection_tests, pools, audit, health, metrics, setup, v1),
    deadlines,
)

OPERATIONS = [operation for module in _MODULES for operation in module.routes.operations] + routes.operations
