"""Timetables: when a DAG's runs are due. The built-in ones wrap `core.schedules`, which the scheduler runs itself."""

from downwind.sdk.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable
from downwind.sdk.timetables.built_in import (
    AssetOrTimeSchedule,
    AssetTriggeredTimetable,
    ContinuousTimetable,
    CronDataIntervalTimetable,
    CronMixin,
    CronTriggerTimetable,
    DeltaDataIntervalTimetable,
    DeltaTriggerTimetable,
    EventsTimetable,
    MultipleCronTriggerTimetable,
    NullTimetable,
    OnceTimetable,
)
from downwind.sdk.timetables.planning import infer_interval, plan_runs, schedule_of

__all__ = [
    "AssetOrTimeSchedule",
    "AssetTriggeredTimetable",
    "ContinuousTimetable",
    "CronDataIntervalTimetable",
    "CronMixin",
    "CronTriggerTimetable",
    "DagRunInfo",
    "DataInterval",
    "DeltaDataIntervalTimetable",
    "DeltaTriggerTimetable",
    "EventsTimetable",
    "MultipleCronTriggerTimetable",
    "NullTimetable",
    "OnceTimetable",
    "TimeRestriction",
    "Timetable",
    "infer_interval",
    "plan_runs",
    "schedule_of",
]
