"""Operators that wait for a person to approve, choose or fill in a form."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NoReturn, TypedDict
from urllib.parse import quote, urlencode

from downwind.operators.exceptions import HITLRejectException, HITLTimeoutError, HITLTriggerEventError
from downwind.sdk.branching import BranchMixIn, SkipMixin, result_after_skipping
from downwind.sdk.config import settings
from downwind.sdk.context import Context
from downwind.sdk.exceptions import AirflowOptionalProviderFeatureException, TaskAwaitingInput
from downwind.sdk.human_input import HITLUser, upsert_hitl_detail
from downwind.sdk.notifier import BaseNotifier
from downwind.sdk.operator import BaseOperator
from downwind.sdk.params import ParamsDict


class HITLTriggerEventSuccessPayload(TypedDict, total=False):
    chosen_options: list[str]
    params_input: dict[str, Any]
    responded_at: datetime
    responded_by_user: HITLUser | None
    timedout: bool


class HITLOperator(BaseOperator):
    """Asks for a choice among `options`, and for a value for each of the task's own `params`."""

    template_fields: Collection[str] = ("subject", "body")

    def __init__(
        self,
        *,
        subject: str,
        options: list[str],
        body: str | None = None,
        defaults: str | list[str] | None = None,
        multiple: bool = False,
        params: Mapping[str, Any] | None = None,
        notifiers: Sequence[BaseNotifier] | BaseNotifier | None = None,
        assigned_users: HITLUser | list[HITLUser] | None = None,
        response_timeout: timedelta | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if self.execution_timeout and not response_timeout:  # Its name before Airflow 3.2.
            response_timeout, self.execution_timeout = self.execution_timeout, None
        self.subject, self.body, self.options, self.multiple = subject, body, options, multiple
        self.defaults = [defaults] if isinstance(defaults, str) else defaults
        self.notifiers = [notifiers] if isinstance(notifiers, BaseNotifier) else notifiers or []
        self.assigned_users = [assigned_users] if isinstance(assigned_users, dict) else assigned_users
        self.response_timeout = response_timeout
        of_dag = dict(ParamsDict(self._dag.params if self._dag else None).items())
        self.params = ParamsDict({name: own for name, own in ParamsDict(params).items() if own is not of_dag.get(name)})
        self._form: ParamsDict = self.params  # While the task runs, `params` holds bare values, and the DAG's too.
        self.hitl_summary_extra: dict[str, Any] = {}
        self.validate_options()
        self.validate_params()
        self.validate_defaults()

    def validate_options(self) -> None:
        if not self.options:
            raise ValueError(f"The task {self.task_id!r} has no options. Give it at least one.")

    def validate_params(self) -> None:
        if "_options" in self._form:
            raise ValueError("A param cannot be named _options, as links use that name for the chosen options.")

    def validate_defaults(self) -> None:
        self.validate_chosen_options(self.defaults or [])
        if len(self.defaults or ()) > 1 and not self.multiple:
            raise ValueError(f"The task {self.task_id!r} has several defaults. Keep one, or set multiple=True.")

    def validate_chosen_options(self, chosen_options: Sequence[str]) -> None:
        if unknown := [option for option in chosen_options if option not in self.options]:
            raise ValueError(f"The task {self.task_id!r} has the options {self.options}, and not {unknown}.")

    def validate_params_input(self, params_input: Mapping[str, Any]) -> None:
        if self._form and params_input and set(self._form) != set(params_input):
            raise ValueError(f"The params are {list(self._form)}, and the answer has {list(params_input)}.")
        ParamsDict(self._form).update(params_input)
        self.params = {**self.params, **params_input}

    @property
    def serialized_params(self) -> dict[str, dict[str, Any]]:
        return {
            name: param.serialize() | {"value": self.params[name], "source": "task"}
            for name, param in self._form.items()
        }

    @property
    def hitl_summary(self) -> dict[str, Any]:
        """For listeners."""
        names = ("subject", "body", "options", "defaults", "multiple", "assigned_users")
        asked = {name: getattr(self, name) for name in names}
        return asked | {"serialized_params": self.serialized_params or None} | self.hitl_summary_extra

    def execute(self, context: Context) -> Any:
        timeout = self.response_timeout or None
        self.hitl_summary_extra["timeout_datetime"] = timeout and (datetime.now(UTC) + timeout).isoformat()
        upsert_hitl_detail(
            context["ti"].id,
            self.options,
            self.subject,
            self.body,
            self.defaults,
            self.multiple,
            self.serialized_params,
            self.assigned_users,
        )
        for notifier in self.notifiers:
            notifier(context)
        raise TaskAwaitingInput(method_name="execute_complete", timeout=timeout)

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        if "error" in event:
            self.hitl_summary_extra["error_type"] = event["error_type"]
            self.process_trigger_event_error(event)
        answer = {name: event[name] for name in ("chosen_options", "params_input", "responded_at", "responded_by_user")}
        self.validate_chosen_options(answer["chosen_options"])
        self.validate_params_input(answer["params_input"])
        self.hitl_summary_extra |= answer | {"responded_at": answer["responded_at"].isoformat()}
        return answer

    def process_trigger_event_error(self, event: dict[str, Any]) -> None:
        raise (HITLTimeoutError if event["error_type"] == "timeout" else HITLTriggerEventError)(event)

    def generate_link_to_ui(
        self,
        *,
        task_instance: Any,
        base_url: str | None = None,
        options: str | list[str] | None = None,
        params_input: dict[str, Any] | None = None,
    ) -> str:
        """The address of the form, filled in with these values. Opening it answers nothing."""
        ti, chosen, given = task_instance, [options] if isinstance(options, str) else options, params_input or {}
        self.validate_chosen_options(chosen or [])
        if unknown := [name for name in given if name not in self._form]:
            raise ValueError(f"The task {self.task_id!r} has the params {list(self._form)}, and not {unknown}.")
        query = urlencode({"_options": chosen or []}, doseq=True), urlencode(given | {"map_index": ti.map_index})
        page = f"dags/{quote(ti.dag_id)}/runs/{quote(ti.run_id, safe=':+')}/tasks/{quote(ti.task_id)}/required_actions"
        return f"{(base_url or settings().base_url).rstrip('/')}/{page}?{'&'.join(filter(None, query))}"

    @staticmethod
    def generate_link_to_ui_from_context(*, context: Context, **options: Any) -> str:
        task = context["task"]
        if not isinstance(task, HITLOperator):
            raise ValueError(f"Only a HITLOperator has a form to link to, and {task.task_id!r} is none.")
        return task.generate_link_to_ui(task_instance=context["ti"], **options)


class ApprovalOperator(HITLOperator, SkipMixin):
    """A rejection skips the tasks after it or, with `fail_on_reject`, fails."""

    inherits_from_skipmixin = True
    FIXED_ARGS = ("options", "multiple")
    APPROVE, REJECT = "Approve", "Reject"

    def __init__(
        self, *, ignore_downstream_trigger_rules: bool = False, fail_on_reject: bool = False, **kwargs: Any
    ) -> None:
        if fixed := [name for name in self.FIXED_ARGS if name in kwargs]:
            raise ValueError(f"ApprovalOperator takes no {fixed[0]}=. For other options, use HITLOperator.")
        super().__init__(options=[self.APPROVE, self.REJECT], multiple=False, **kwargs)
        self.ignore_downstream_trigger_rules, self.fail_on_reject = ignore_downstream_trigger_rules, fail_on_reject
        self.hitl_summary_extra["ignore_downstream_trigger_rules"] = ignore_downstream_trigger_rules
        self.hitl_summary_extra["fail_on_reject"] = fail_on_reject

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        answer = super().execute_complete(context, event)
        approved = self.hitl_summary_extra["approved"] = answer["chosen_options"][0] == self.APPROVE
        if approved:
            return answer
        if self.fail_on_reject:
            person = answer["responded_by_user"]
            raise HITLRejectException(f"{person['name']} rejected it." if person else "It was rejected by default.")
        below = self.get_flat_relatives if self.ignore_downstream_trigger_rules else self.get_direct_relatives
        skipped = [task for task in below(upstream=False) if not task.is_teardown]
        self.skip(tasks=skipped)
        return result_after_skipping(context["ti"], answer) if skipped else answer


class HITLBranchOperator(HITLOperator, BranchMixIn):
    """Follows the chosen tasks. An option is a task's id, or `options_mapping` gives the id for it."""

    inherits_from_skipmixin = True

    def __init__(self, *, options_mapping: dict[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options_mapping = self.hitl_summary_extra["options_mapping"] = options_mapping or {}
        self.validate_options_mapping()

    def validate_options_mapping(self) -> None:
        self.validate_chosen_options(list(self.options_mapping))
        if odd := [option for option, target in self.options_mapping.items() if not isinstance(target, str)]:
            raise ValueError(f"options_mapping must give one task id for each option, and does not for {odd}.")

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        chosen = super().execute_complete(context, event)["chosen_options"]
        branches = self.hitl_summary_extra["branches_to_execute"] = [
            self.options_mapping.get(one, one) for one in chosen
        ]
        return self.do_branch(context, branches)


class HITLEntryOperator(HITLOperator):
    """A form, with one button unless it is given `options`."""

    OK = "OK"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs if "options" in kwargs else {"options": [self.OK], "defaults": [self.OK]} | kwargs)


def request_input(**_: Any) -> NoReturn:
    """The standard provider has this name already, and refuses it in the same way on Airflow 3.3."""
    raise AirflowOptionalProviderFeatureException(
        "request_input() needs Airflow 3.4, and Downwind answers as 3.3. Ask in a task of its own, with HITLOperator."
    )
