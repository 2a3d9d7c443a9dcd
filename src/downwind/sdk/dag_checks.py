"""What makes a DAG unsound, found once all of its code has run."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from downwind.sdk.exceptions import FailFastDagInvalidTriggerRule, ParamValidationError
from downwind.sdk.groups import nested_expansion
from downwind.sdk.params import ParamsDict
from downwind.sdk.states import DagRunType, TriggerRule
from downwind.sdk.task_node import AbstractOperator

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG

_LONGEST_TAG = 100


def check(dag: DAG) -> None:
    dag.check_cycle()
    _check_schedule(dag)
    _check_run_types(dag)
    _check_labels(dag)
    for task in dag.tasks:
        _check_trigger_rule(dag, task)
        if task.is_mapped and (group := task.get_closest_mapped_task_group()):  # Moved there by `group.add`.
            raise nested_expansion(task.task_id, group)


def _check_schedule(dag: DAG) -> None:
    timetable = dag.timetable
    timetable.validate()
    limit = timetable.active_runs_limit
    if limit is not None and dag.max_active_runs > limit:
        raise ValueError(f"The schedule {timetable.summary} of {dag.dag_id!r} needs max_active_runs={limit}.")
    if not timetable.can_be_scheduled:
        ParamsDict(dag.params).dump()  # Imports jsonschema if it is needed, once for all the tasks forked from here.
        return
    if dag._catchup and dag.generation == 3 and dag.time_restriction().earliest is None:
        raise ValueError(f"start_date is required when catchup=True. Give the DAG {dag.dag_id!r} one.")
    try:
        ParamsDict(dag.params).validate()
    except ParamValidationError as error:
        raise ValueError(
            f"The DAG {dag.dag_id!r} has a schedule, so each param needs a valid default. {error}"
        ) from None


def _check_run_types(dag: DAG) -> None:
    timetable = dag.timetable
    needed = DagRunType.SCHEDULED if timetable.can_be_scheduled else DagRunType.MANUAL
    if timetable.asset_condition:
        needed = DagRunType.ASSET_TRIGGERED
    if dag.allowed_run_types and needed not in dag.allowed_run_types:
        raise ValueError(f"The allowed_run_types of {dag.dag_id!r} must include {needed.name}, or it would never run.")


def _check_labels(dag: DAG) -> None:
    for tag in dag.tags:
        if not isinstance(tag, str) or len(tag) > _LONGEST_TAG:
            raise ValueError(f"The tag {tag!r} of {dag.dag_id!r} must be text of at most {_LONGEST_TAG} characters.")
    for owner, link in dag.owner_links.items():
        parts = urlsplit(link)
        if not (parts.path if parts.scheme == "mailto" else parts.scheme and parts.netloc):
            raise ValueError(f"The link {link!r} for the owner {owner!r} must be a whole URL or a mailto: address.")


def _check_trigger_rule(dag: DAG, task: AbstractOperator) -> None:
    rule = task.trigger_rule
    if rule is TriggerRule.ALL_SUCCESS:
        return
    which = f"The task {task.task_id!r} of {dag.dag_id!r} has the trigger rule {rule}"
    if dag.fail_fast and rule is not TriggerRule.ALL_DONE_SETUP_SUCCESS:
        raise FailFastDagInvalidTriggerRule(f"{which}, but with fail_fast every task must have all_success.")
    if not task.is_teardown and (setups := [before.task_id for before in task.upstream_list if before.is_setup]):
        raise ValueError(f"{which}, but what follows the setup {setups[0]!r} must have all_success.")
    mapped = task.get_closest_mapped_task_group() or task
    if rule is TriggerRule.ALWAYS and (source := next(mapped.iter_mapped_dependencies(), None)):
        raise ValueError(f"{which}, so it would start before {source.task_id!r} gives it items to expand over.")
