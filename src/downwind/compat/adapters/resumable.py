"""The base of providers' operators that submit a job elsewhere and may pick it up again on a retry."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from downwind.sdk.defaults import BaseOperatorMeta
from downwind.sdk.log import task_log


class ResumableJobMixin(metaclass=BaseOperatorMeta):
    external_id_key = "remote_job_id"

    def __init__(self, *, durable: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.durable = durable

    def execute_resumable(self, context: Mapping[str, Any]) -> Any:
        store = context.get("task_state_store") if self.durable else None
        if self.durable and store is None:
            task_log.warning("There is no task state store to keep the job's id in, so a retry submits a new job.")
        if store is not None and (job := store.get(self.external_id_key)):
            status = self.get_job_status(job, context)
            task_log.info("An earlier try submitted the job %s, which is %s.", job, status)
            if self.is_job_active(status):
                return self.poll_until_complete(job, context)
            if self.is_job_succeeded(status):
                return self.get_job_result(job, context)
        job = self.submit_job(context)
        if store is not None and job is not None:
            store.set(self.external_id_key, job)
        self.poll_until_complete(job, context)
        return self.get_job_result(job, context)

    @abstractmethod
    def submit_job(self, context: Any) -> Any: ...

    @abstractmethod
    def get_job_status(self, external_id: Any, context: Any) -> str: ...

    @abstractmethod
    def is_job_active(self, status: str) -> bool: ...

    @abstractmethod
    def is_job_succeeded(self, status: str) -> bool: ...

    @abstractmethod
    def poll_until_complete(self, external_id: Any, context: Any) -> Any: ...

    @abstractmethod
    def get_job_result(self, external_id: Any, context: Any) -> Any: ...
