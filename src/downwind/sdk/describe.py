"""A DAG as data, which is all that the scheduler ever sees of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from downwind.core import wire
from downwind.core.assets import AssetLink
from downwind.core.deadlines import DeadlineSpec
from downwind.core.limits import LARGEST_COUNT
from downwind.core.spec import DEFAULT_POOL, DagSpec, GroupSpec, ParamSpec, TaskSpec, TriggerRule
from downwind.sdk import callbacks, pods, policies, runner
from downwind.sdk.assets import Asset, AssetAlias, AssetRef
from downwind.sdk.config import settings
from downwind.sdk.dag import DAG
from downwind.sdk.display import plain, public_module
from downwind.sdk.groups import MappedTaskGroup, TaskGroup
from downwind.sdk.mapping import MappedOperator
from downwind.sdk.masking import masker, redact
from downwind.sdk.notset import NOTSET
from downwind.sdk.params import Param, ParamsDict
from downwind.sdk.placement import placements
from downwind.sdk.task_arguments import as_list
from downwind.sdk.task_node import AbstractOperator
from downwind.sdk.timetables import schedule_of
from downwind.sdk.timetables.base import zone_of
from downwind.sdk.timetables.planning import partitioning_of
from downwind.settings import Settings

T = TypeVar("T")


class _Hooks(NamedTuple):
    instance: Sequence[Callable[..., Any]]
    pod: Sequence[Callable[..., Any]]


def describe(dag: DAG) -> DagSpec:
    """The same DAG gives the same bytes on every parse."""
    dag.settle()
    restriction, condition = dag.time_restriction(), dag.timetable.asset_condition
    hooks = _Hooks(policies.hooks("task_instance_mutation_hook"), pods.hooks())
    spec = DagSpec(
        dag_id=dag.dag_id,
        groups=tuple(_group(group) for _, group in sorted(dag.task_group_dict.items())),
        edge_labels=_edge_labels(dag),
        generation=dag.generation,
        generation_reason=dag.verdict.reason,
        schedule=schedule_of(dag.timetable),
        asset_condition=condition.to_spec() if condition else None,
        partitioning=partitioning_of(dag.timetable),
        timezone=zone_of(dag.timezone),
        start_date=restriction.earliest,
        end_date=restriction.latest,
        catchup=bool(restriction.catchup),
        max_active_runs=dag.max_active_runs,
        max_active_tasks=dag.max_active_tasks,
        max_consecutive_failed_runs=dag.max_consecutive_failed_dag_runs,
        run_timeout=dag.dagrun_timeout,
        deadlines=_deadlines(dag),
        fail_fast=dag.fail_fast,
        paused_at_creation=dag.is_paused_upon_creation,
        allowed_run_types=tuple(sorted(dag.allowed_run_types)) if dag.allowed_run_types else None,
        events=callbacks.run_events_of(dag),
        params={name: _param(param) for name, param in ParamsDict(dag.params).items()},
        disable_bundle_versioning=dag.disable_bundle_versioning,
        rerun_with_latest_version=dag.rerun_with_latest_version,
        access_control=_access_control(dag.access_control),
        display_name=None if dag.dag_display_name == dag.dag_id else dag.dag_display_name,
        description=redact(dag.description),
        doc_md=redact(_doc(dag)),
        tags=tuple(sorted(set(dag.tags))),
        owner_links=dag.owner_links,
        default_args=redact(plain(dag.default_args)),
        native_templates=dag.render_template_as_native_obj,
        template_searchpath=tuple(map(os.fspath, _listed(dag.template_searchpath))),
    )
    ignore_first = dag.generation_flag(Settings.ignore_first_depends_on_past)
    tasks = (_checked(_task(task, hooks, ignore_first), f"the task {task.task_id!r}") for task in _in_order(dag))
    return msgspec.structs.replace(_checked(spec, f"the DAG {dag.dag_id!r}"), tasks=tuple(tasks))


def _deadlines(dag: DAG) -> tuple[DeadlineSpec, ...]:
    """Tasks with the same SLA share one deadline, so that one call tells of them all."""
    slas: dict[timedelta, list[str]] = {}
    for task in _in_order(dag):
        if sla := task.sla:
            slas.setdefault(timedelta(seconds=sla) if isinstance(sla, int | float) else sla, []).append(task.task_id)
    alerts = (alert.to_spec(position) for position, alert in enumerate(dag.deadline or ()))
    return (*alerts, *(DeadlineSpec(interval=sla, task_ids=tuple(ids)) for sla, ids in slas.items()))


def _doc(dag: DAG) -> str | None:
    """It may name a Markdown file. That is read only here, so that tasks need not execute the DAG's file again."""
    text = dag.doc_md
    for path in (Path(text), Path(dag.folder, text)) if isinstance(text, str) and text.endswith(".md") else ():
        with suppress(OSError):  # Prose may end in ".md" too.
            return path.read_text("utf-8-sig")
    return text


def _in_order(dag: DAG) -> list[AbstractOperator]:
    """By id, as a file may make its tasks from a set, in another order each time."""
    return [task for _, task in sorted(dag.task_dict.items())]


def _checked(spec: T, owner: str) -> T:
    """As the scheduler will read it, so that a value of the wrong type is the author's error and not its own."""
    try:
        checked: T = wire.decode(wire.encode(spec), type(spec))
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$.")
        raise TypeError(f"The {where.rstrip('`')} of {owner} has the wrong type. {problem}.") from None
    except NotImplementedError as error:
        raise TypeError(f"An argument of {owner} that the scheduler reads must be a plain value. {error}") from None
    return checked


def _task(task: AbstractOperator, hooks: _Hooks, ignore_first: bool) -> TaskSpec:
    first, *later = placements(task, hooks.instance)
    weight = task.priority_weight if first.priority is None else first.priority
    marker = None if task.is_mapped else getattr(task, "external_marker", None)
    has_work = task.on_execute_callback or task.on_success_callback or task.outlets or task.inlets or marker
    is_noop = task.inherits_from_empty_operator and not has_work
    backoff = task.retry_exponential_backoff
    if task.ignore_first_depends_on_past is not None:
        ignore_first = task.ignore_first_depends_on_past
    rule: Any = task.weight_rule if first.priority is None else "absolute"
    return TaskSpec(
        task_id=task.task_id,
        operator=task.task_type,
        upstream=tuple(sorted(task.upstream_task_ids)),
        trigger_rule=TriggerRule(task.trigger_rule),
        group=task.task_group.group_id if task.task_group else None,
        expansion=task.expand_input.length() if isinstance(task, MappedOperator) else None,
        is_noop=is_noop,
        is_setup=task.is_setup,
        is_teardown=task.is_teardown,
        on_failure_fail_dagrun=task.on_failure_fail_dagrun,
        start_date=task._scheduling_date("start_date"),
        end_date=task._scheduling_date("end_date"),
        depends_on_past=task.depends_on_past or False,
        ignore_first_depends_on_past=bool(task.depends_on_past and ignore_first),
        wait_for_past_depends_before_skipping=task.wait_for_past_depends_before_skipping or False,
        wait_for_downstream=task.wait_for_downstream or False,
        retries=task.retries,
        retry_delay=task.retry_delay or timedelta(),
        backoff=2 if backoff is True else backoff or 0,
        max_retry_delay=task.max_retry_delay,
        execution_timeout=task.execution_timeout,
        pool=first.pool or DEFAULT_POOL,
        pool_slots=first.pool_slots,
        priority_weight=max(-LARGEST_COUNT, min(weight, LARGEST_COUNT)) if isinstance(weight, int) else weight,
        weight_rule=rule,
        max_active_tis_per_dag=task.max_active_tis_per_dag,
        max_active_tis_per_dagrun=task.max_active_tis_per_dagrun,
        queue=first.queue or settings().default_queue,
        executor=task.executor,
        executor_config=pods.shown(task.executor_config),
        pod=pods.plan_of(task, hooks.pod),
        retry_placements=tuple(later),
        run_as_user=task.run_as_user,
        is_sensor=task._is_sensor,
        is_result=task.returns_dag_result,
        events=tuple(event for event in runner.events_of(task) if not (is_noop and event == "success")),
        inlets=_links(task.inlets),
        outlets=_links(task.outlets),
        marker=marker,
        params=_own_params(task),
        owner=task.owner or "",
        display_name=task._task_display_name,
        operator_name=None if task.operator_name == task.task_type else task.operator_name,
        module=public_module(task.operator_class.__module__),
        template_fields=tuple(_listed(task.template_fields)),
        extra_links=runner.link_keys(task),
        doc_md=redact(task.doc_md or task.doc),
        ui_color=task.ui_color,
        ui_fgcolor=task.ui_fgcolor,
    )


def _listed(values: Any) -> list[Any]:
    return sorted(values) if isinstance(values, set | frozenset) else as_list(values)


def _links(items: Iterable[Any]) -> tuple[AssetLink, ...]:
    """Inlets and outlets may also be lineage entities, which mean nothing to the scheduler."""
    specs: Iterable[Any] = (item.to_spec() for item in items if isinstance(item, Asset | AssetRef | AssetAlias))
    return tuple(spec for _, spec in sorted({repr(spec): spec for spec in specs}.items()))


def _param(param: Param) -> ParamSpec:
    value = msgspec.UNSET if param.value is NOTSET else plain(param.value)
    is_masked = masker.text(text := repr(value)) != text
    return ParamSpec(redact(value) if is_masked else value, param.description, plain(param.schema), is_masked)


def _own_params(task: AbstractOperator) -> dict[str, ParamSpec]:
    if not task.params or not isinstance(task.params, Mapping):
        return {}
    of_dag = dict(task.dag.params.items())
    return {name: _param(param) for name, param in ParamsDict(task.params).items() if param is not of_dag.get(name)}


def _group(group: TaskGroup) -> GroupSpec:
    return GroupSpec(
        group_id=group.node_id,
        parent=group.task_group.group_id if group.task_group else None,
        label=group.label or "",
        tooltip=group.tooltip or "",
        expansion=group.expand_input.length() if isinstance(group, MappedTaskGroup) else None,
    )


def _edge_labels(dag: DAG) -> tuple[tuple[str, str, str], ...]:
    """An end of a labelled edge is a task or a group."""
    labels = (
        (start.removesuffix(".downstream_join_id"), end.removesuffix(".upstream_join_id"), info["label"])
        for start, ends in dag.edge_info.items()
        for end, info in ends.items()
        if info.get("label")
    )
    return tuple(sorted(labels))


def _access_control(given: Mapping[str, Any] | None) -> dict[str, dict[str, tuple[str, ...]]] | None:
    if given is None:
        return None
    by_role = {role: rights if isinstance(rights, Mapping) else {"DAGs": rights} for role, rights in given.items()}
    return {
        role: {kind: tuple(sorted(actions)) for kind, actions in rights.items()} for role, rights in by_role.items()
    }
