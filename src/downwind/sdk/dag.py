"""The DAG: tasks, the edges between them, and a schedule."""

from __future__ import annotations

import copy
import functools
import inspect
import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, timedelta, tzinfo
from re import Pattern
from typing import TYPE_CHECKING, Any, Self

from downwind.core.spec import Generation
from downwind.sdk import dag_checks, templates, timezone
from downwind.sdk.config import settings
from downwind.sdk.dag_runs import DagHistory
from downwind.sdk.dag_schedule import ScheduledGraph
from downwind.sdk.generation import DECISIVE, STRONG, WEAK, Evidence
from downwind.sdk.ids import validate_key
from downwind.sdk.log import LoggingMixin
from downwind.sdk.notset import NOTSET
from downwind.sdk.params import DagParam, ParamsDict
from downwind.sdk.refusals import Unsupported
from downwind.sdk.scope import DagContext
from downwind.sdk.states import DagRunType
from downwind.sdk.task_arguments import Callbacks
from downwind.sdk.xcom_arg import PlainXComArg

if TYPE_CHECKING:
    import jinja2

    from downwind.sdk.deadlines import DeadlineAlert


class Tags(list[str]):
    """Airflow 2 keeps tags in a list and Airflow 3 in a set. This answers to both."""

    add, update = list.append, list.extend

    def discard(self, tag: str) -> None:
        self[:] = [other for other in self if other != tag]

    def __eq__(self, other: object) -> bool:
        return set(self) == other if isinstance(other, set | frozenset) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __getattr__(self, name: str) -> Any:
        if name in ("union", "intersection", "difference", "issubset", "issuperset", "isdisjoint"):
            return getattr(set(self), name)
        raise AttributeError(name)


class DAG(ScheduledGraph, DagHistory, LoggingMixin):
    is_subdag = False
    parent_dag = None

    def __init__(
        self,
        dag_id: str,
        description: str | None = None,
        schedule: Any = NOTSET,
        *,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        catchup: bool | None = None,
        default_args: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        max_active_tasks: int | None = None,
        max_active_runs: int | None = None,
        max_consecutive_failed_dag_runs: int | None = None,
        dagrun_timeout: timedelta | None = None,
        fail_fast: bool | None = None,
        allowed_run_types: str | Collection[str] | None = None,
        on_success_callback: Callbacks = None,
        on_failure_callback: Callbacks = None,
        sla_miss_callback: Callbacks = None,
        deadline: DeadlineAlert | list[DeadlineAlert] | None = None,
        template_searchpath: str | os.PathLike[str] | Iterable[str] | None = None,
        template_undefined: type[jinja2.Undefined] | None = None,
        user_defined_macros: dict[str, Any] | None = None,
        user_defined_filters: dict[str, Any] | None = None,
        jinja_environment_kwargs: dict[str, Any] | None = None,
        render_template_as_native_obj: bool = False,
        dag_display_name: str | None = None,
        doc_md: str | None = None,
        tags: Collection[str] | None = None,
        owner_links: dict[str, str] | None = None,
        access_control: Mapping[str, Any] | None = None,
        is_paused_upon_creation: bool | None = None,
        auto_register: bool = True,
        disable_bundle_versioning: bool | None = None,
        rerun_with_latest_version: bool | None = None,
        # Airflow 2's.
        schedule_interval: Any = NOTSET,
        timetable: Any = None,
        concurrency: int | None = None,
        fail_stop: bool | None = None,
        default_view: str | None = None,
        orientation: str | None = None,
        full_filepath: str | None = None,
    ) -> None:
        validate_key(dag_id)
        self.dag_id = dag_id
        self.fileloc = _authors_file()
        if not isinstance(default_args or {}, Mapping):
            raise TypeError(f"The default_args of {dag_id!r} must be a dict, not {type(default_args).__name__}.")
        self.default_args = dict(default_args or {})
        self.params: Any = ParamsDict(params)
        self.params.update(ParamsDict(self.default_args.pop("params", None)))
        self._set_dates(start_date, end_date)

        schedules = {"schedule": schedule, "schedule_interval": schedule_interval, "timetable": timetable or NOTSET}
        evidence = _evidence(
            2, DECISIVE, schedule_interval=schedule_interval is not NOTSET or None, timetable=timetable
        )
        evidence += _evidence(2, concurrency=concurrency, fail_stop=fail_stop, full_filepath=full_filepath)
        evidence += _evidence(2, default_view=default_view, orientation=orientation)
        evidence += _evidence(3, fail_fast=fail_fast, allowed_run_types=allowed_run_types)
        evidence += _evidence(3, disable_bundle_versioning=disable_bundle_versioning)
        evidence += _evidence(3, rerun_with_latest_version=rerun_with_latest_version)
        if schedule is not NOTSET and schedule and not self.start_date:
            evidence.append(Evidence(3, "the DAG has a schedule and no start_date", WEAK))
        ScheduledGraph.__init__(self, _the_schedule(dag_id, schedules), catchup, evidence)

        config = settings()
        self.max_active_tasks = concurrency or _or(max_active_tasks, config.max_active_tasks)
        self.max_active_runs = _or(max_active_runs, config.max_active_runs)
        self.max_consecutive_failed_dag_runs = _or(max_consecutive_failed_dag_runs, config.max_consecutive_failed_runs)
        self.dagrun_timeout = dagrun_timeout
        self.fail_fast = bool(fail_fast or fail_stop)
        run_types = [allowed_run_types] if isinstance(allowed_run_types, str) else allowed_run_types
        self.allowed_run_types = frozenset(map(DagRunType, run_types)) if run_types else None
        self.on_success_callback, self.on_failure_callback = on_success_callback, on_failure_callback
        self.sla_miss_callback = sla_miss_callback
        self.deadline: list[DeadlineAlert] | None = None
        if deadline:
            from downwind.sdk.deadlines import alerts_from

            self.deadline = alerts_from(deadline)

        one_folder = isinstance(template_searchpath, str | os.PathLike)
        self.template_searchpath: Any = [template_searchpath] if one_folder else template_searchpath
        self.template_undefined = template_undefined
        self.user_defined_macros, self.user_defined_filters = user_defined_macros, user_defined_filters
        self.jinja_environment_kwargs = jinja_environment_kwargs
        self.render_template_as_native_obj = bool(render_template_as_native_obj)

        self.description = description
        self.dag_display_name = dag_display_name or dag_id
        self.doc_md = doc_md
        self.tags = Tags([tags] if isinstance(tags, str) else tags or ())
        self.owner_links = owner_links or {}
        self.access_control = access_control
        self.default_view, self.orientation = default_view or "grid", orientation or "LR"
        self.is_paused_upon_creation = is_paused_upon_creation
        self.auto_register = auto_register
        self.disable_bundle_versioning = bool(_or(disable_bundle_versioning, config.disable_bundle_versioning))
        self.rerun_with_latest_version = None if rerun_with_latest_version is None else bool(rerun_with_latest_version)

    def _set_dates(self, start_date: Any, end_date: Any) -> None:
        """A DAG's time zone is its start date's. If that is naive, Airflow 2 goes on to the one in `default_args`."""
        own = self._date("start_date", start_date)
        shared = self._date("start_date", self.default_args.get("start_date"))
        zone = _zone(own or shared)
        self._zones = {2: zone if own and own.tzinfo else _zone(shared), 3: zone}
        self.start_date = timezone.convert_to_utc(own or shared)
        self.end_date = timezone.convert_to_utc(self._date("end_date", end_date, zone))
        for name in self.default_args.keys() & {"start_date", "end_date"}:
            self.default_args[name] = timezone.convert_to_utc(self._date(name, self.default_args[name], zone))

    def _date(self, name: str, value: Any, zone: tzinfo | None = None) -> datetime | None:
        date = timezone.parse(value, zone) if value and isinstance(value, str) else value or None
        if date is not None and not isinstance(date, datetime):
            raise TypeError(f"The {name} of the DAG {self.dag_id!r} must be a datetime, not {value!r}.")
        return date

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    def __lt__(self, other: DAG) -> bool:
        return self.dag_id < other.dag_id

    def __enter__(self) -> Self:
        DagContext.push(self)
        return self

    def __exit__(self, *exception: object) -> None:
        DagContext.pop()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        # These may hold modules, which cannot be copied.
        shared = {name: vars(self)[name] for name in ("user_defined_macros", "user_defined_filters")}
        twin.__dict__.update(copy.deepcopy({k: v for k, v in vars(self).items() if k not in shared}, memo) | shared)
        return twin

    @property
    def folder(self) -> str:
        return os.path.dirname(self.fileloc)

    @property
    def relative_fileloc(self) -> str:
        return self.fileloc.removeprefix(f"{settings().code_folder}{os.sep}")

    @property
    def owner(self) -> str:
        return ", ".join(sorted({task.owner for task in self.tasks}))

    @property
    def safe_dag_id(self) -> str:
        return self.dag_id.replace(".", "__dot__")

    @property
    def has_on_success_callback(self) -> bool:
        return bool(self.on_success_callback)

    @property
    def has_on_failure_callback(self) -> bool:
        return bool(self.on_failure_callback)

    filepath = relative_fileloc
    full_filepath = property(lambda dag: dag.fileloc)
    concurrency = property(lambda dag: dag.max_active_tasks, lambda dag, value: setattr(dag, "max_active_tasks", value))
    fail_stop = property(lambda dag: dag.fail_fast, lambda dag, value: setattr(dag, "fail_fast", value))

    @property
    def task(self) -> Any:
        """`@task`, for this DAG."""
        from downwind.sdk.decorators import TaskDecoratorCollection

        return TaskDecoratorCollection(dag=self)

    def param(self, name: str, default: Any = NOTSET) -> DagParam:
        return DagParam(self, name, default)

    def add_result(self, xcom_arg: PlainXComArg) -> PlainXComArg:
        if not isinstance(xcom_arg, PlainXComArg) or xcom_arg != xcom_arg.operator.output:
            raise ValueError(f"A DAG's result must be the return value of a task, not {xcom_arg!r}.")
        xcom_arg.operator.returns_dag_result = True
        return xcom_arg

    def get_template_env(self, *, force_sandboxed: bool = False) -> jinja2.Environment:
        return templates.environment(self, native=self.render_template_as_native_obj and not force_sandboxed)

    def resolve_template_files(self) -> None:
        for task in self.tasks:
            task.resolve_template_files()

    def validate(self) -> None:
        dag_checks.check(self)

    def test(
        self,
        run_after: datetime | None = None,
        logical_date: datetime | Any = NOTSET,
        run_conf: dict[str, Any] | None = None,
        conn_file_path: str | None = None,
        variable_file_path: str | None = None,
        use_executor: bool = False,
        mark_success_pattern: Pattern[str] | str | None = None,
        *,
        execution_date: datetime | None = None,
    ) -> Any:
        """Run the DAG once in this process, with no server, and return the `DagRun`."""
        from downwind.sdk.rehearsing import rehearse

        if use_executor:
            raise Unsupported(
                "dag.test(use_executor=True)", "Leave it out, or trigger the DAG under `downwind standalone`."
            )
        if logical_date is NOTSET:  # Airflow 2's first argument is the logical date.
            logical_date = execution_date or (self.generation == 2 and run_after) or timezone.utcnow()
        return rehearse(
            self, logical_date, run_after, run_conf, conn_file_path, variable_file_path, mark_success_pattern
        )

    def cli(self) -> None:
        """A command line for this one DAG, for `python my_dag.py tasks list` and the like."""
        from downwind.sdk.rehearsing import command_line

        command_line(self)


def _zone(date: datetime | None) -> tzinfo:
    return (timezone.coerce_datetime(date).tz if date and date.tzinfo else None) or timezone.default_timezone()


def _or(value: int | None, default: int) -> int:
    return default if value is None else value


def _evidence(generation: Generation, weight: int = STRONG, **arguments: object) -> list[Evidence]:
    return [
        Evidence(generation, f"the DAG has {name}=", weight) for name, value in arguments.items() if value is not None
    ]


def _the_schedule(dag_id: str, spellings: dict[str, Any]) -> Any:
    given = {name: value for name, value in spellings.items() if value is not NOTSET}
    stated = {name: value for name, value in given.items() if value is not None}
    if len(stated) > 1:
        raise ValueError(f"The DAG {dag_id!r} has both {' and '.join(stated)}. Keep one.")
    return next(iter((stated or given).values()), NOTSET)


def _authors_file() -> str:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("downwind."):
        frame = frame.f_back
    return os.path.abspath(frame.f_code.co_filename)


def dag(dag_id_or_func: Any = None, /, **kwargs: Any) -> Any:
    """Make a function build a DAG when it is called. Its arguments become the DAG's params."""

    def decorate(function: Callable[..., Any]) -> Callable[..., DAG]:
        named = dag_id_or_func if isinstance(dag_id_or_func, str) and dag_id_or_func.strip() else function.__name__

        @functools.wraps(function)
        def build(*args: Any, **values: Any) -> DAG:
            call = inspect.signature(function).bind(*args, **values)
            call.apply_defaults()
            with DAG(**{"dag_id": named, **kwargs}) as made:
                made.doc_md = made.doc_md or function.__doc__
                for name, value in call.arguments.items():
                    kind = call.signature.parameters[name].kind
                    if kind is inspect.Parameter.VAR_KEYWORD:
                        call.arguments[name] = {key: made.param(key, item) for key, item in value.items()}
                    elif kind is not inspect.Parameter.VAR_POSITIONAL:
                        call.arguments[name] = made.param(name, value)
                result = function(*call.args, **call.kwargs)
                if isinstance(result, PlainXComArg) and result == result.operator.output:
                    made.add_result(result)
            return made

        return build

    return decorate(dag_id_or_func) if callable(dag_id_or_func) else decorate
