"""A DAG as data: all that the control side knows of it. It holds no user code, and is stored with each version."""

from __future__ import annotations

from datetime import datetime, timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from msgspec import UNSET, Struct, UnsetType

from downwind.core.assets import AssetLink, Condition
from downwind.core.cron import Zone
from downwind.core.deadlines import DeadlineSpec
from downwind.core.partitions.keys import Partitioning
from downwind.core.pods import PodPlan
from downwind.core.schedules import Never, Schedule

Generation = Literal[2, 3]
TaskEvent = Literal["success", "failure", "retry", "skipped"]
RunEvent = Literal["running", "success", "failure"]

DEFAULT_POOL = "default_pool"
RETURN_KEY = "return_value"
MARKER_KEY = "_link_marker"
"""The XCom in which an `ExternalTaskMarker` leaves what it points to."""


class TriggerRule(StrEnum):
    """DAGs import this very class, so it has what Airflow's has."""

    ALL_SUCCESS = "all_success"
    ALL_FAILED = "all_failed"
    ALL_DONE = "all_done"
    ALL_DONE_MIN_ONE_SUCCESS = "all_done_min_one_success"
    ALL_DONE_SETUP_SUCCESS = "all_done_setup_success"
    ALL_SKIPPED = "all_skipped"
    ONE_SUCCESS = "one_success"
    ONE_FAILED = "one_failed"
    ONE_DONE = "one_done"
    NONE_FAILED = "none_failed"
    NONE_SKIPPED = "none_skipped"
    NONE_FAILED_MIN_ONE_SUCCESS = "none_failed_min_one_success"
    ALWAYS = "always"

    if not TYPE_CHECKING:  # Airflow 2's older names for two of them, which mypy would count as two more.
        NONE_FAILED_OR_SKIPPED = NONE_FAILED_MIN_ONE_SUCCESS
        DUMMY = ALWAYS

    @classmethod
    def _missing_(cls, value: object) -> TriggerRule | None:
        return cls.__members__[str(value).upper()] if value in ("none_failed_or_skipped", "dummy") else None

    @classmethod
    def all_triggers(cls) -> set[str]:
        return set(cls)

    @classmethod
    def is_valid(cls, word: Any) -> bool:
        return word in list(cls)


class Fixed(Struct, frozen=True, tag=True):
    count: int


class OutputOf(Struct, frozen=True, tag=True):
    """As many as a task returned items or, if it is itself mapped, as its instances returned values."""

    task_id: str


class Combined(Struct, frozen=True, tag=True):
    how: Literal["product", "sum", "shortest", "longest"]
    parts: tuple[Length, ...]


Length = Fixed | OutputOf | Combined
"""How many instances a mapping makes."""


class ParamSpec(Struct, frozen=True, omit_defaults=True):
    default: Any | UnsetType = UNSET
    description: str | None = None
    schema: dict[str, Any] = {}
    is_masked: bool = False
    """The default holds a secret that the file read, and is here only to be shown."""


class ExternalMarker(Struct, frozen=True):
    """Clearing the task that has this also clears a task of another DAG, at a date that the task pushes when run."""

    dag_id: str
    task_id: str
    depth: int = 10


class Placement(Struct, frozen=True):
    """Where a try waits and runs. `priority` is absolute, and None leaves it to the weight rule."""

    pool: str
    pool_slots: int
    queue: str
    priority: int | None


class TaskSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    task_id: str
    operator: str = "EmptyOperator"
    upstream: tuple[str, ...] = ()
    trigger_rule: TriggerRule = TriggerRule.ALL_SUCCESS
    group: str | None = None
    """The full id of the innermost group."""
    expansion: Length | None = None
    """Set on a mapped task only. A task in a mapped group takes the group's, and the two never nest."""
    is_noop: bool = False
    """It has no work, callback or outlet, so it succeeds without a process."""
    is_setup: bool = False
    is_teardown: bool = False
    on_failure_fail_dagrun: bool = False
    start_date: datetime | None = None
    end_date: datetime | None = None
    depends_on_past: bool = False
    ignore_first_depends_on_past: bool = False
    wait_for_past_depends_before_skipping: bool = False
    wait_for_downstream: bool = False
    retries: int = 0
    retry_delay: timedelta = timedelta(minutes=5)
    backoff: float = 0
    """What each retry multiplies the delay by. 0 keeps it constant."""
    max_retry_delay: timedelta | None = None
    execution_timeout: timedelta | None = None
    pool: str = DEFAULT_POOL
    pool_slots: int = 1
    priority_weight: int = 1
    weight_rule: Literal["downstream", "upstream", "absolute"] = "downstream"
    max_active_tis_per_dag: int | None = None
    max_active_tis_per_dagrun: int | None = None
    queue: str = "default"
    executor: str | None = None
    executor_config: str = "{}"
    """Only to be shown. What it asks for is in `pod`."""
    pod: PodPlan | None = None
    retry_placements: tuple[Placement, ...] = ()
    """For tries 2, 3 and so on, the last holding from then on. Set when a policy or weight strategy varies by try."""
    run_as_user: str | None = None
    is_sensor: bool = False
    is_result: bool = False
    """Its return value is one of the run's results."""
    events: tuple[TaskEvent, ...] = ()
    """The endings that a callback, an email or a listener must hear of."""
    inlets: tuple[AssetLink, ...] = ()
    outlets: tuple[AssetLink, ...] = ()
    marker: ExternalMarker | None = None
    params: dict[str, ParamSpec] = {}
    """Its own, without the DAG's."""
    owner: str = "airflow"
    display_name: str | None = None
    operator_name: str | None = None
    """As it is shown, such as `@task`, where that is not the class's name."""
    module: str = ""
    template_fields: tuple[str, ...] = ()
    extra_links: dict[str, str] = {}
    """By each link's name, the key of the XCom in which the task leaves its address."""
    doc_md: str | None = None
    ui_color: str = "#fff"
    ui_fgcolor: str = "#000"


class GroupSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    group_id: str
    parent: str | None = None
    label: str = ""
    tooltip: str = ""
    expansion: Length | None = None


class DagSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The same DAG must give the same bytes on every parse: no set order, address or random value belongs here."""

    dag_id: str
    tasks: tuple[TaskSpec, ...] = ()
    groups: tuple[GroupSpec, ...] = ()
    edge_labels: tuple[tuple[str, str, str], ...] = ()
    """Upstream, downstream and text."""
    generation: Generation = 3
    generation_reason: str = ""
    schedule: Schedule = Never()
    asset_condition: Condition | None = None
    partitioning: Partitioning | None = None
    timezone: Zone = "UTC"
    start_date: datetime | None = None
    end_date: datetime | None = None
    catchup: bool = False
    max_active_runs: int = 16
    max_active_tasks: int = 16
    max_consecutive_failed_runs: int = 0
    run_timeout: timedelta | None = None
    deadlines: tuple[DeadlineSpec, ...] = ()
    fail_fast: bool = False
    paused_at_creation: bool | None = None
    allowed_run_types: tuple[str, ...] | None = None
    events: tuple[RunEvent, ...] = ()
    params: dict[str, ParamSpec] = {}
    disable_bundle_versioning: bool = False
    rerun_with_latest_version: bool | None = None
    access_control: dict[str, dict[str, tuple[str, ...]]] | None = None
    """By role, then by resource, the actions allowed."""
    display_name: str | None = None
    description: str | None = None
    doc_md: str | None = None
    tags: tuple[str, ...] = ()
    owner_links: dict[str, str] = {}
    default_args: dict[str, Any] = {}
    """For display only."""
    native_templates: bool = False
    template_searchpath: tuple[str, ...] = ()

    @property
    def result_tasks(self) -> tuple[str, ...]:
        return tuple(task.task_id for task in self.tasks if task.is_result)

    def members(self, group_id: str) -> tuple[str, ...]:
        """A group's tasks, and those of the groups within it."""
        parents = {group.group_id: group.parent for group in self.groups}

        def is_within(group: str | None) -> bool:
            return group is not None and (group == group_id or is_within(parents.get(group)))

        return tuple(task.task_id for task in self.tasks if is_within(task.group))

    def allows(self, run_type: str) -> bool:
        return self.allowed_run_types is None or run_type in self.allowed_run_types
