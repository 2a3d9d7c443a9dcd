"""What the scheduler is told of a timetable, and the answers to its questions about a user's own."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from downwind.core.partitions.keys import AtRuntime, ByTimetable, Partitioning
from downwind.core.schedules import Bounds, Custom, Interval, Plan, Schedule
from downwind.sdk import generation, timezone
from downwind.sdk.display import name_of, plain
from downwind.sdk.exceptions import AirflowTimetableInvalid
from downwind.sdk.refusals import Unsupported
from downwind.sdk.states import DagRunType
from downwind.sdk.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable, in_utc
from downwind.sdk.timetables.built_in import AssetOrTimeSchedule, BuiltIn, CronMixin

_PLANNING = {"next_dagrun_info", "next_dagrun_info_v2", "infer_manual_data_interval", "generate_run_id"}
_KEYING = {"iter_partition_dagrun_infos", "_get_partition_date", "_get_partition_info", "_format_key"}
_STEPPING = {"_get_next", "_get_prev", "_align_to_next", "_align_to_prev"}


def _written_by_user(timetable: Timetable) -> dict[str, Any]:
    """The attributes that the user's classes define, mixins included."""
    classes = [kind for kind in type(timetable).__mro__[:-1] if not kind.__module__.startswith("downwind.")]
    return {name: value for kind in reversed(classes) for name, value in vars(kind).items()}


def schedule_of(timetable: Timetable) -> Schedule:
    own = _written_by_user(timetable)
    name = type(timetable).__name__
    if isinstance(timetable, BuiltIn):
        unheard = own.keys() & {"_skip_to_latest", *(() if isinstance(timetable, CronMixin) else _STEPPING)}
        if unheard and "next_dagrun_info" not in own:
            raise Unsupported(
                f"overriding {', '.join(sorted(unheard))} in {name}", "Override next_dagrun_info instead."
            )
        if not own.keys() & (_PLANNING | _STEPPING | _KEYING):
            return (
                schedule_of(timetable.timetable)
                if isinstance(timetable, AssetOrTimeSchedule)
                else timetable.to_schedule()
            )
    return Custom(str(timetable.summary), str(timetable.description), _fingerprint(timetable, own))


def partitioning_of(timetable: Any) -> Partitioning | None:
    if isinstance(timetable, AssetOrTimeSchedule) and timetable.timetable.partitioned:
        raise Unsupported("a partitioned timetable within an AssetOrTimeSchedule", "Use two DAGs.")
    if timetable.partitioned and not timetable.asset_condition and isinstance(schedule_of(timetable), Custom):
        return ByTimetable()
    if timetable.partitioned:
        if not hasattr(timetable, "to_partitioning"):
            raise AirflowTimetableInvalid(f"{type(timetable).__name__} is partitioned, but gives its runs no keys.")
        partitioning: Partitioning = timetable.to_partitioning()
        return partitioning
    return AtRuntime() if timetable.partitioned_at_runtime else None


def _fingerprint(timetable: Timetable, own: dict[str, Any]) -> str:
    """Changes with the timetable's arguments or code."""
    facts = [name_of(timetable), plain(timetable.serialize()), plain(vars(timetable))]
    for method in own.values():
        with suppress(AttributeError):
            code = method.__code__
            facts.append([code.co_code.hex(), code.co_names, plain(code.co_consts)])
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def runs_after(timetable: Timetable, last: DataInterval | None, restriction: TimeRestriction) -> Iterator[DagRunInfo]:
    previous = DagRunInfo.interval(*last) if last else None
    while info := timetable.next_dagrun_info_v2(last_dagrun_info=previous, restriction=restriction):
        if info.data_interval is None:
            raise Unsupported(f"the run without a data interval from {timetable.summary}", "Use DagRunInfo.exact().")
        if previous and info.logical_date <= previous.logical_date:
            raise AirflowTimetableInvalid(
                f"{type(timetable).__name__} gave {info.logical_date} as the run after {previous.logical_date}. "
                "Each run's interval must start later than the last one's."
            )
        yield info
        previous = info


def plan_runs(timetable: Timetable, last: Interval | None, bounds: Bounds, limit: int) -> list[Plan]:
    """At most `limit` plans, ending early with the first that is not yet due."""
    earliest, latest = timezone.coerce_datetime(bounds.earliest), timezone.coerce_datetime(bounds.latest)
    restriction = TimeRestriction(earliest, latest, bounds.catchup)
    plans: list[Plan] = []
    for info in runs_after(timetable, DataInterval.from_core(last) if last else None, restriction):
        plans.append(
            Plan(in_utc(info.run_after), DataInterval(*info.data_interval).to_core(), _run_id(timetable, info))
        )
        if len(plans) >= limit or plans[-1].run_after > datetime.now(UTC):
            break
    return plans


def _run_id(timetable: Timetable, info: DagRunInfo) -> str | None:
    if "generate_run_id" not in _written_by_user(timetable):
        return None
    moment = {"logical_date": info.logical_date} if generation.current() == 2 else {"run_after": info.run_after}
    return timetable.generate_run_id(run_type=DagRunType.SCHEDULED, data_interval=info.data_interval, **moment)


def infer_interval(timetable: Timetable, moment: datetime) -> Interval:
    return DataInterval(*timetable.infer_manual_data_interval(run_after=timezone.coerce_datetime(moment))).to_core()
