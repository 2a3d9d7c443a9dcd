"""The errors of the built-in operators that DAGs and providers catch by name."""

from __future__ import annotations

from downwind.sdk.exceptions import AirflowException


class AirflowExternalTaskSensorException(AirflowException):
    """A wait on another DAG cannot succeed."""


class ExternalDagNotFoundError(AirflowExternalTaskSensorException):
    pass


class ExternalDagDeletedError(AirflowExternalTaskSensorException):
    pass


class ExternalTaskNotFoundError(AirflowExternalTaskSensorException):
    pass


class ExternalTaskGroupNotFoundError(AirflowExternalTaskSensorException):
    pass


class ExternalTaskFailedError(AirflowExternalTaskSensorException):
    pass


class ExternalTaskGroupFailedError(AirflowExternalTaskSensorException):
    pass


class ExternalDagFailedError(AirflowExternalTaskSensorException):
    pass


class DuplicateStateError(AirflowExternalTaskSensorException):
    pass


class HITLTriggerEventError(Exception):
    pass


class HITLTimeoutError(HITLTriggerEventError):
    pass


class HITLRejectException(AirflowException):
    pass
