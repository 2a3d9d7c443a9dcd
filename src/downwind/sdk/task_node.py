"""What plain and mapped tasks share: the arguments that every operator takes, and a place in a DAG."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from downwind.core.spec import DEFAULT_POOL, Generation
from downwind.sdk.config import settings
from downwind.sdk.edges import DependencyMixin
from downwind.sdk.generation import STRONG, WEAK, Evidence
from downwind.sdk.ids import validate_key
from downwind.sdk.log import LoggingMixin
from downwind.sdk.node import DAGNode
from downwind.sdk.notset import NOTSET
from downwind.sdk.params import ParamsDict
from downwind.sdk.scope import surroundings
from downwind.sdk.setup_teardown import Scopable
from downwind.sdk.states import TriggerRule, WeightRule
from downwind.sdk.task_arguments import CALLBACKS, CONVERSIONS, Callbacks, given_or, moment
from downwind.sdk.templates import Templater
from downwind.sdk.weights import PriorityWeightStrategy
from downwind.sdk.xcom_arg import PlainXComArg, references

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG
    from downwind.sdk.groups import TaskGroup
    from downwind.sdk.operator import BaseOperator


class AbstractOperator(Templater, LoggingMixin, Scopable, DAGNode):
    template_fields: Collection[str] = ()
    template_ext: Sequence[str] = ()
    template_fields_renderers: ClassVar[dict[str, str]] = {}
    operator_extra_links: Collection[Any] = ()
    ui_color = "#fff"
    ui_fgcolor = "#000"
    is_setup = False
    is_teardown = False
    on_failure_fail_dagrun = False
    returns_dag_result = False
    is_mapped = False
    start_from_trigger = False
    start_trigger_args: Any = None
    _data_fields: Collection[str] = ()
    """Template fields whose values came from XCom, and so are never rendered."""
    _generation_clues: tuple[Evidence, ...] = ()
    _is_empty = False
    _is_sensor = False
    _log_config_logger_name: str | None = "airflow.task.operators"
    _wired = False
    """It is fully made and part of a DAG's definition, so an output put in a template field draws an edge."""
    _stands_in = False
    """It is one instance of a mapped task, and takes no place of its own in the DAG."""

    task_id: str
    on_execute_callback: list[Callable[..., Any]]
    on_failure_callback: list[Callable[..., Any]]
    on_success_callback: list[Callable[..., Any]]
    on_retry_callback: list[Callable[..., Any]]
    on_skipped_callback: list[Callable[..., Any]]

    def __init__(
        self,
        task_id: str,
        owner: str | Any = NOTSET,
        email: str | Sequence[str] | None = None,
        email_on_retry: bool | Any = NOTSET,
        email_on_failure: bool | Any = NOTSET,
        retries: int | Any = NOTSET,
        retry_delay: timedelta | float | Any = NOTSET,
        retry_exponential_backoff: float = 0,
        max_retry_delay: timedelta | float | Any = None,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        depends_on_past: bool = False,
        ignore_first_depends_on_past: bool | None = None,
        wait_for_past_depends_before_skipping: bool = False,
        wait_for_downstream: bool = False,
        dag: DAG | None = None,
        params: Mapping[str, Any] | None = None,
        default_args: Mapping[str, Any] | None = None,
        priority_weight: int = 1,
        weight_rule: str | PriorityWeightStrategy | Any = NOTSET,
        queue: str | Any = NOTSET,
        pool: str | None = None,
        pool_slots: int = 1,
        sla: timedelta | None = None,
        execution_timeout: timedelta | Any = NOTSET,
        on_execute_callback: Callbacks = None,
        on_failure_callback: Callbacks = None,
        on_success_callback: Callbacks = None,
        on_retry_callback: Callbacks = None,
        on_skipped_callback: Callbacks = None,
        pre_execute: Callable[..., Any] | None = None,
        post_execute: Callable[..., Any] | None = None,
        trigger_rule: str | Any = TriggerRule.ALL_SUCCESS,
        resources: Mapping[str, Any] | None = None,
        run_as_user: str | None = None,
        task_concurrency: int | None = None,
        map_index_template: str | None = None,
        max_active_tis_per_dag: int | None = None,
        max_active_tis_per_dagrun: int | None = None,
        executor: str | None = None,
        executor_config: dict[str, Any] | None = None,
        do_xcom_push: bool = True,
        multiple_outputs: bool = False,
        inlets: Any = None,
        outlets: Any = None,
        task_group: TaskGroup | None = None,
        doc: str | None = None,
        doc_md: str | None = None,
        doc_json: str | None = None,
        doc_yaml: str | None = None,
        doc_rst: str | None = None,
        task_display_name: str | None = None,
        logger_name: str | None = None,
        allow_nested_operators: bool = True,
        render_template_as_native_obj: bool | None = None,
        retry_policy: object = None,
        **kwargs: Any,
    ) -> None:
        """What is NOTSET comes from the settings. `CONVERSIONS` checks and normalizes each value as it is set."""
        super().__init__()
        dag, task_group = surroundings(dag, task_group)
        validate_key(task_id)
        self.task_id = task_group.child_id(task_id) if task_group and not self._stands_in else task_id
        self.upstream_task_ids, self.downstream_task_ids = set(), set()
        self.do_xcom_push = kwargs.pop("xcom_push", do_xcom_push)  # Airflow 1.10's name.
        self._refuse_or_note(kwargs, trigger_rule, retry_policy)
        # Airflow 3 ignores it in `default_args`, so there it shows nothing.
        if task_concurrency is not None and "task_concurrency" not in (default_args or {}):
            self.generation_evidence(2, "a task has task_concurrency=", WEAK)

        config = settings()
        self.owner: str = given_or(owner, config.default_owner)
        self.email = email
        self.email_on_retry: bool = given_or(email_on_retry, config.default_email_on_retry)
        self.email_on_failure: bool = given_or(email_on_failure, config.default_email_on_failure)
        self.retries: int = given_or(retries, config.default_retries)
        self.retry_delay: timedelta = given_or(retry_delay, config.default_retry_delay)
        self.retry_exponential_backoff = retry_exponential_backoff
        self.retry_policy = retry_policy
        self.max_retry_delay: timedelta | None = given_or(max_retry_delay, None)
        self.execution_timeout: timedelta | None = given_or(execution_timeout, config.default_execution_timeout)
        self.sla = sla

        self.start_date, self.end_date = moment(self, "start_date", start_date), moment(self, "end_date", end_date)
        self.trigger_rule: TriggerRule = given_or(trigger_rule, TriggerRule.ALL_SUCCESS)
        self.depends_on_past = depends_on_past or wait_for_downstream
        self.ignore_first_depends_on_past = ignore_first_depends_on_past
        self.wait_for_past_depends_before_skipping = wait_for_past_depends_before_skipping
        self.wait_for_downstream = wait_for_downstream

        self.priority_weight = priority_weight
        self.weight_rule: WeightRule | PriorityWeightStrategy = given_or(weight_rule, config.default_weight_rule)
        self.queue: str = given_or(queue, config.default_queue)
        self.pool, self.pool_slots = pool or DEFAULT_POOL, pool_slots
        self.max_active_tis_per_dag = task_concurrency if max_active_tis_per_dag is None else max_active_tis_per_dag
        self.max_active_tis_per_dagrun = max_active_tis_per_dagrun
        self.executor, self.executor_config = executor, executor_config or {}
        self.resources, self.run_as_user = resources, run_as_user

        callbacks = (
            on_execute_callback,
            on_failure_callback,
            on_success_callback,
            on_retry_callback,
            on_skipped_callback,
        )
        for name, given in zip(CALLBACKS, callbacks, strict=True):
            setattr(self, name, given)
        self._pre_execute_hook, self._post_execute_hook = pre_execute, post_execute
        self.params: Any = ParamsDict(params)
        self.multiple_outputs = multiple_outputs
        self.inlets: list[Any] = inlets
        self.outlets: list[Any] = outlets
        self.map_index_template = map_index_template
        self.render_template_as_native_obj = render_template_as_native_obj
        self.allow_nested_operators = allow_nested_operators
        self.doc, self.doc_md, self.doc_json, self.doc_yaml, self.doc_rst = doc, doc_md, doc_json, doc_yaml, doc_rst
        self._task_display_name, self._logger_name = task_display_name, logger_name
        if isinstance(self.template_fields, str):  # `("sql")`, with the comma forgotten.
            self.template_fields = [self.template_fields]

        self.task_group = task_group
        if self._stands_in:
            self._dag = dag
        elif dag:
            self.dag = dag

    def _refuse_or_note(self, unknown: dict[str, Any], trigger_rule: object, retry_policy: object) -> None:
        if unknown.pop("provide_context", NOTSET) is not NOTSET:
            self.generation_evidence(2, "a task has provide_context=", WEAK)
        if trigger_rule in ("dummy", "none_failed_or_skipped"):
            self.generation_evidence(2, f"a task has the trigger rule {trigger_rule}")
        if retry_policy is not None and not callable(getattr(retry_policy, "evaluate", None)):
            raise TypeError(
                f"retry_policy of {self.task_id!r} must be a RetryPolicy, not {type(retry_policy).__name__}."
            )
        if unknown and not settings().allow_illegal_arguments:
            raise TypeError(
                f"Invalid arguments were passed to {self.task_type} (task_id: {self.task_id}): "
                f"{', '.join(unknown)}. Remove them, or check their spelling."
            )

    def generation_evidence(self, generation: Generation, reason: str, weight: int = STRONG) -> None:
        """Record that an argument of this task exists in one generation of Airflow only."""
        self._generation_clues += (Evidence(generation, reason, weight),)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in CONVERSIONS:
            value = CONVERSIONS[name](self, name, value)
        object.__setattr__(self, name, value)
        if self._wired and name in self.template_fields:
            self._follow_outputs_in(value)

    def _follow_outputs_in(self, value: object) -> None:
        """Run after every task whose output is somewhere in this value."""
        if sources := [task for task, _ in references(value)]:
            self.set_upstream(sources)

    def __eq__(self, other: object) -> bool:
        """The copy that a task runs as is equal to the one in the DAG."""
        if not isinstance(other, AbstractOperator):
            return NotImplemented
        return (self.operator_class, self.dag_id, self.task_id) == (other.operator_class, other.dag_id, other.task_id)

    def __hash__(self) -> int:
        return hash(getattr(self, "task_id", None))

    def __repr__(self) -> str:
        return f"<{'Mapped' if self.is_mapped else 'Task'}({self.task_type}): {getattr(self, 'task_id', '?')}>"

    @property
    def operator_class(self) -> type[BaseOperator]:
        raise NotImplementedError

    def for_execution(self, context: Mapping[str, Any]) -> BaseOperator:
        """The operator that one try renders and executes, and may change as it likes."""
        raise NotImplementedError

    @property
    def node_id(self) -> str:
        return self.task_id

    @property
    def dag_id(self) -> str:
        return self._dag.dag_id if self._dag else f"adhoc_{self.owner}"

    @property
    def task_type(self) -> str:
        return self.operator_class.__name__

    @property
    def operator_name(self) -> str:
        name = getattr(self.operator_class if self.is_mapped else self, "custom_operator_name", None)
        return name if isinstance(name, str) else self.task_type

    @property
    def task_display_name(self) -> str:
        return self._task_display_name or self.task_id

    @property
    def label(self) -> str:
        prefix = self.task_group.child_id("") if self.task_group else ""
        return self._task_display_name or self.task_id.removeprefix(prefix)

    @property
    def output(self) -> PlainXComArg:
        return PlainXComArg(self)

    @property
    def inherits_from_empty_operator(self) -> bool:
        return self._is_empty

    @property
    def priority_weight_total(self) -> int:
        if self.weight_rule not in (WeightRule.UPSTREAM, WeightRule.DOWNSTREAM):
            return self.priority_weight
        relatives = self.get_flat_relatives(upstream=self.weight_rule == WeightRule.UPSTREAM)
        return self.priority_weight + sum(task.priority_weight for task in relatives)

    @cached_property
    def extra_links(self) -> list[str]:
        return sorted(link.name for link in self.operator_extra_links)

    def get_needs_expansion(self) -> bool:
        return self.is_mapped or self.get_closest_mapped_task_group() is not None

    def iter_mapped_dependencies(self) -> Iterator[AbstractOperator]:
        """The tasks whose outputs this is expanded over."""
        return iter(())

    def iter_mapped_dependants(self) -> Iterator[DAGNode]:
        nodes: Iterable[Any] = self.dag.task_group.walk()
        return (node for node in nodes if self in getattr(node, "iter_mapped_dependencies", tuple)())

    def add_inlets(self, inlets: Iterable[Any]) -> None:
        self.inlets = [*self.inlets, *inlets]

    def add_outlets(self, outlets: Iterable[Any]) -> None:
        self.outlets = [*self.outlets, *outlets]

    @property
    def roots(self) -> list[AbstractOperator]:
        return [self]

    @property
    def leaves(self) -> list[AbstractOperator]:
        return [self]

    def _scheduling_date(self, name: str) -> datetime | None:
        """Some operators keep a template or a day under this name, which then says nothing of scheduling."""
        value = getattr(self, name)
        return moment(self, name, value if isinstance(value, datetime) else getattr(self.dag, name))

    def _show_as_in_airflow_2(self) -> None:
        """There, a task has no callback (None), one or a list, and policies and tests rely on that."""
        for name in CALLBACKS:
            if isinstance(given := vars(self).get(name), list) and len(given) < 2:
                vars(self)[name] = given[0] if given else None

    def _join_dag(self, dag: DAG) -> None:
        dag.add_task(self)

    def _precede(self, followers: Iterable[AbstractOperator]) -> None:
        for follower in followers:
            if self._dag is None or self._dag is not follower._dag:
                self._share_dag(follower)
            self.downstream_task_ids.add(follower.task_id)
            follower.upstream_task_ids.add(self.task_id)

    def _share_dag(self, other: AbstractOperator) -> None:
        """A task that is in no DAG joins that of the task it is linked to."""
        if self._dag and other._dag:
            raise RuntimeError(
                f"{self!r} of {self._dag!r} cannot be linked to {other!r} of another DAG, {other._dag!r}."
            )
        if (dag := self._dag or other._dag) is None:
            raise ValueError(f"{self!r} and {other!r} cannot be linked until one is in a DAG. Give it `dag=`.")
        self.dag = other.dag = dag

    def _seen_from_outside(self, others: list[DependencyMixin]) -> DependencyMixin:
        group = self.task_group
        if group is None or any(group in task.iter_groups() for other in others for task in other.roots):
            return self
        return group


Operator = AbstractOperator
