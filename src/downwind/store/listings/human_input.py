"""The questions of each task's latest try."""

from __future__ import annotations

from typing import NamedTuple

from sqlalchemy import and_

from downwind.store import human_input
from downwind.store.human_input import InputRequest
from downwind.store.listings import filters as f
from downwind.store.listings.instances import INSTANCES, InstanceRow
from downwind.store.listings.paging import Fields, Listing
from downwind.store.tables import input_requests, runs, task_instances

_asked, _ti = input_requests.c, task_instances.c
_OF_THE_TRY = ("run", "task_id", "map_index", "try_number")
# An instance that was cleared keeps its try number until it is launched again, but not `queued_at`.
_IS_CURRENT = and_(*(_asked[name] == _ti[name] for name in _OF_THE_TRY), _ti.queued_at.is_not(None))
_SHARED_FILTERS = ("run", "dag_id", "dag_run_id", "dag_id_pattern", "dag_id_prefix_pattern", "task_id", "state")
_OWN_ORDERS = ("subject", "created_at", "responded_at", "responded_by_user_id", "responded_by_user_name")


class RequestRow(NamedTuple):
    request: InputRequest
    task: InstanceRow


def _read(row: Fields) -> RequestRow:
    return RequestRow(human_input.from_row(row), INSTANCES.read(row))


REQUESTS = Listing(
    table=input_requests.join(task_instances, _IS_CURRENT),
    query=INSTANCES.query.add_columns(_ti.run, *_asked["question", "created_at", "answer", "is_closed"]).join(
        input_requests, _IS_CURRENT
    ),
    read=_read,
    identity=INSTANCES.identity,
    within=INSTANCES.within,
    filters={
        **{name: INSTANCES.filters[name] for name in _SHARED_FILTERS},
        **f.searched("task_id", _ti.task_id),
        **f.ranged("created_at", _asked.created_at),
        "map_index": f.equal(_ti.map_index, f.Int),
        "subject_search": f.searched("subject", _asked.subject)["subject_pattern"],
        "body_search": f.searched("body", _asked.body)["body_pattern"],
        "response_received": f.whether(_asked.responded_at.is_not(None)),
        **{name: f.among(_asked[name]) for name in ("responded_by_user_id", "responded_by_user_name")},
    },
    orders={
        "ti_id": INSTANCES.identity,
        **{name: _asked[name] for name in _OWN_ORDERS},
        **{name: runs.c[name] for name in ("dag_id", "run_id", "run_after")},
        "task_display_name": _ti.task_id,
        "rendered_map_index": INSTANCES.orders["rendered_map_index"],
        "task_instance_operator": _ti.operator,
        "task_instance_state": _ti.state,
    },
    default_order=["ti_id"],
)
