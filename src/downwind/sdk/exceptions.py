"""Airflow's exceptions and warnings. There is one class for each name, whichever path it is imported by."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from downwind.core.records import Watch


class AirflowException(Exception):
    status_code = 500

    def serialize(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        return f"{type(self).__module__}.{type(self).__name__}", (str(self),), {}


# How a task ends. Those that are not an `Exception` get past a task's own `except Exception`.


class AirflowSkipException(AirflowException):
    """Skip the task."""


class AirflowFailException(AirflowException):
    """Fail the task, whatever retries it has left."""


class AirflowSensorTimeout(AirflowException):
    """A sensor gave up. It is not retried."""


class AirflowTaskTimeout(BaseException):
    """The task outlasted its `execution_timeout`."""


class AirflowTaskTerminated(BaseException):
    """The task was told to stop."""


class AirflowRescheduleException(AirflowException):
    """Give up the slot, and run again at that date or as soon as there is the news that `watch` names."""

    def __init__(self, reschedule_date: datetime, watch: Watch | None = None) -> None:
        super().__init__()
        self.reschedule_date = reschedule_date
        self.watch = watch


class TaskDeferred(BaseException):
    """Give up the slot until the trigger fires, then go on in the method of that name."""

    def __init__(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> None:
        super().__init__()
        self.trigger = trigger
        self.method_name = method_name
        self.kwargs = kwargs
        self.timeout = timedelta(seconds=timeout) if isinstance(timeout, int | float) else timeout

    def __repr__(self) -> str:
        return f"<TaskDeferred trigger={self.trigger} method={self.method_name}>"


class TaskAwaitingInput(BaseException):
    def __init__(self, *, method_name: str, kwargs: dict[str, Any] | None = None, timeout: Any = None) -> None:
        super().__init__()
        self.method_name = method_name
        self.kwargs = kwargs
        self.timeout = timeout


class DownstreamTasksSkipped(AirflowException):
    """Succeed, and skip these tasks: ids, or pairs of an id and a map index."""

    def __init__(self, *, tasks: Iterable[str | tuple[str, int]]) -> None:
        super().__init__()
        self.tasks = tasks


class DagRunTriggerException(AirflowException):
    """Providers catch this around `TriggerDagRunOperator`. Ours starts the run itself, and never raises it."""

    def __init__(self, **request: Any) -> None:
        super().__init__("Start another DAG's run with TriggerDagRunOperator, not by raising this exception.")
        vars(self).update(request)


class TaskDeferralError(AirflowException):
    """The trigger that a task waited for failed."""


class TaskDeferralTimeout(TaskDeferralError):
    """The trigger that a task waited for did not fire in time."""


class AirflowInactiveAssetInInletOrOutletException(AirflowFailException): ...


class AirflowInternalRuntimeError(BaseException): ...


# Values passed between tasks.


class XComNotFound(AirflowException):
    def __init__(self, dag_id: str, task_id: str, key: str) -> None:
        super().__init__(dag_id, task_id, key)
        self.dag_id = dag_id
        self.task_id = task_id
        self.key = key

    def __str__(self) -> str:
        return f"The task {self.task_id!r} of {self.dag_id!r} pushed no XCom with the key {self.key!r}."


class XComForMappingNotPushed(AirflowException, TypeError):
    def __str__(self) -> str:
        return "The task did not push XCom for task mapping. Return a list or a dict; an empty one skips the mapping."


class UnmappableXComTypePushed(AirflowException, TypeError):
    """Takes the value, and then the item inside it if that is what is wrong."""

    def __str__(self) -> str:
        outer, *inner = (type(value).__qualname__ for value in self.args)
        name = outer + "".join(f"[{item}]" for item in inner)
        return f"unmappable return type {name!r}: a task that is mapped over must return a list or a dict."


class UnmappableXComLengthPushed(AirflowException):
    def __init__(self, value: Any, max_length: int) -> None:
        super().__init__(
            f"unmappable return value length: {len(value)} > {max_length}. "
            "Return fewer items, or raise [core] max_map_length."
        )
        self.value = value
        self.max_length = max_length


class UnmappableOperator(AirflowException): ...


class NotMapped(Exception): ...


class SerializationError(AirflowException): ...


class DeserializationError(Exception): ...


class DeserializingResultError(ValueError):
    def __str__(self) -> str:
        return f"The result could not be read, as happens between different Python versions: {self.__cause__}"


# Requests and settings.


class AirflowBadRequest(AirflowException):
    status_code = 400


class AirflowNotFoundException(AirflowException):
    status_code = 404


class DagNotFound(AirflowNotFoundException): ...


class DagCodeNotFound(AirflowNotFoundException): ...


class DagRunNotFound(AirflowNotFoundException): ...


class TaskNotFound(AirflowNotFoundException): ...


class NodeNotFound(TaskNotFound, KeyError):
    def __str__(self) -> str:
        return Exception.__str__(self)


class TaskInstanceNotFound(AirflowNotFoundException): ...


class PoolNotFound(AirflowNotFoundException): ...


class DagRunAlreadyExists(AirflowBadRequest):
    def __init__(self, dag_run: Any, *details: Any, **more: Any) -> None:
        named = hasattr(dag_run, "run_id")
        super().__init__(f"The DAG {dag_run.dag_id!r} already has the run {dag_run.run_id!r}." if named else dag_run)
        self.dag_run = dag_run


class DagRunTypeNotAllowed(AirflowException): ...


class ErrorType(Enum):
    CONNECTION_NOT_FOUND = "CONNECTION_NOT_FOUND"
    VARIABLE_NOT_FOUND = "VARIABLE_NOT_FOUND"
    XCOM_NOT_FOUND = "XCOM_NOT_FOUND"
    ASSET_NOT_FOUND = "ASSET_NOT_FOUND"
    DAGRUN_ALREADY_EXISTS = "DAGRUN_ALREADY_EXISTS"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    GENERIC_ERROR = "GENERIC_ERROR"
    API_SERVER_ERROR = "API_SERVER_ERROR"


class ErrorResponse(NamedTuple):
    error: ErrorType = ErrorType.GENERIC_ERROR
    detail: dict[str, Any] | None = None


class AirflowRuntimeError(Exception):
    def __init__(self, error: ErrorResponse) -> None:
        super().__init__(error)
        self.error = error

    def __str__(self) -> str:
        detail = self.error.detail or {}
        return f"{self.error.error.value}: {detail.get('message', detail)}"


class VariableNotFound(AirflowRuntimeError, KeyError):
    """Airflow 2 raises the second of these bases, and Airflow 3 the first."""


class AirflowConfigException(AirflowException): ...


class AirflowOptionalProviderFeatureException(AirflowException): ...


class AirflowSecretsBackendAccessDenied(PermissionError): ...


class AirflowFileParseException(AirflowException): ...


class AirflowUnsupportedFileTypeException(AirflowException): ...


class ConnectionNotUnique(AirflowException): ...


class VariableNotUnique(AirflowException): ...


class InvalidStatsNameException(AirflowException): ...


class PodMutationHookException(AirflowException): ...


class PodReconciliationError(AirflowException): ...


class UnknownExecutorException(ValueError): ...


# Faults in a DAG's definition.


class AirflowDagCycleException(AirflowException): ...


class AirflowDagDuplicatedIdException(AirflowException):
    def __init__(self, dag_id: str, incoming: str, existing: str) -> None:
        super().__init__(f"The DAG id {dag_id!r} is used in both {existing} and {incoming}. Rename one.")
        self.dag_id = dag_id
        self.incoming = incoming
        self.existing = existing


class AirflowDagInconsistent(AirflowException): ...


class AirflowTimetableInvalid(AirflowException): ...


class DuplicateTaskIdFound(AirflowException): ...


class TaskAlreadyInTaskGroup(AirflowException):
    def __init__(self, task_id: str, existing_group_id: str | None, new_group_id: str | None) -> None:
        home = f"the group {existing_group_id!r}" if existing_group_id else "the DAG's root group"
        super().__init__(f"The task {task_id!r} is already in {home}, so it cannot join {new_group_id!r}.")
        self.task_id = task_id
        self.existing_group_id = existing_group_id
        self.new_group_id = new_group_id


class FailFastDagInvalidTriggerRule(AirflowException): ...


FailStopDagInvalidTriggerRule = FailFastDagInvalidTriggerRule


class ParamValidationError(AirflowException, ValueError): ...


class AirflowClusterPolicyViolation(AirflowException): ...


class AirflowClusterPolicySkipDag(AirflowException): ...


class AirflowClusterPolicyError(AirflowException): ...


# Warnings.


class RemovedInAirflow3Warning(DeprecationWarning): ...


class RemovedInAirflow4Warning(DeprecationWarning): ...


class AirflowProviderDeprecationWarning(DeprecationWarning): ...


class AirflowContextDeprecationWarning(RemovedInAirflow3Warning): ...
