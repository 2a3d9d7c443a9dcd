"""What each trigger rule makes of the states above a task."""

from __future__ import annotations

from typing import assert_never

from downwind.core.run import Tally
from downwind.core.spec import TriggerRule
from downwind.core.states import TaskState

WAIT, GO = TaskState.NONE, TaskState.SCHEDULED
SKIP, FAIL = TaskState.SKIPPED, TaskState.UPSTREAM_FAILED


def apply_rule(rule: TriggerRule, upstream: Tally, setups: Tally) -> TaskState:
    """The state that a task takes next. `setups` counts those of its upstream tasks that are setups."""
    total, pending = upstream.total(), upstream[TaskState.NONE]
    succeeded, skipped = upstream[TaskState.SUCCESS], upstream[TaskState.SKIPPED]
    failed = upstream[TaskState.FAILED] + upstream[TaskState.UPSTREAM_FAILED]
    if not total:
        return GO

    def when_done(state: TaskState) -> TaskState:
        return WAIT if pending else state

    match rule:
        case TriggerRule.ALWAYS:
            return GO
        case TriggerRule.ALL_SUCCESS:
            return FAIL if failed else SKIP if skipped else when_done(GO)
        case TriggerRule.ALL_FAILED:
            return SKIP if succeeded or skipped else when_done(GO)
        case TriggerRule.ALL_SKIPPED:
            return SKIP if succeeded or failed else when_done(GO)
        case TriggerRule.ALL_DONE:
            return when_done(GO)
        case TriggerRule.ALL_DONE_MIN_ONE_SUCCESS:
            return SKIP if skipped else when_done(GO if succeeded else FAIL)
        case TriggerRule.ALL_DONE_SETUP_SUCCESS:
            if setups[TaskState.SUCCESS] or not setups.total():
                return when_done(GO)
            return when_done(SKIP if setups[TaskState.SKIPPED] == setups.total() else FAIL)
        case TriggerRule.ONE_SUCCESS:
            return GO if succeeded else when_done(SKIP if skipped == total else FAIL)
        case TriggerRule.ONE_FAILED:
            return GO if failed else when_done(SKIP)
        case TriggerRule.ONE_DONE:
            return GO if succeeded or upstream[TaskState.FAILED] else when_done(SKIP)
        case TriggerRule.NONE_FAILED:
            return FAIL if failed else when_done(GO)
        case TriggerRule.NONE_SKIPPED:
            return SKIP if skipped else when_done(GO)
        case TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS:
            return FAIL if failed else when_done(GO if succeeded else SKIP if skipped == total else FAIL)
    assert_never(rule)
