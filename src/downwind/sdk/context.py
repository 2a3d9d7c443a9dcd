"""The context as user code meets it: its type, the current one, and its environment variables."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from downwind.sdk.exceptions import AirflowException
from downwind.sdk.lazy import unwrap

KNOWN_CONTEXT_KEYS = {
    *("conn", "dag", "dag_run", "data_interval_end", "data_interval_start", "ds", "ds_nodash", "exception"),
    *("expanded_ti_count", "inlet_events", "inlets", "logical_date", "macros", "map_index_template", "outlet_events"),
    *("outlets", "params", "partition_date", "partition_key", "prev_data_interval_end_success", "reason", "run_id"),
    *("prev_data_interval_start_success", "prev_end_date_success", "prev_start_date_success", "task", "task_instance"),
    *("task_instance_key_str", "task_reschedule_count", "templates_dict", "test_mode", "ti", "try_number", "ts"),
    *("triggering_asset_events", "ts_nodash", "ts_nodash_with_tz", "var", "task_state_store", "asset_state_store"),
    # Generation 2 alone.
    *("conf", "execution_date", "next_ds", "next_ds_nodash", "next_execution_date", "prev_ds", "prev_ds_nodash"),
    *("prev_execution_date", "prev_execution_date_success", "tomorrow_ds", "tomorrow_ds_nodash", "yesterday_ds"),
    *("triggering_dataset_events", "yesterday_ds_nodash"),
}

ENV_VAR_FORMAT_PREFIX, DEFAULT_FORMAT_PREFIX = "AIRFLOW_CTX_", "airflow.ctx."
AIRFLOW_VAR_NAME_FORMAT_MAPPING = {
    f"AIRFLOW_CONTEXT_{name.upper()}": {
        "default": DEFAULT_FORMAT_PREFIX + name,
        "env_var_format": ENV_VAR_FORMAT_PREFIX + name.upper(),
    }
    for name in "dag_id task_id logical_date execution_date try_number dag_run_id dag_owner dag_email".split()  # noqa: SIM905
}


class Context(dict[str, Any]):
    """Keys that cost a question to the scheduler hold a `Lazy`, which reading them by name unwraps."""

    def __getitem__(self, key: str) -> Any:
        return unwrap(super().__getitem__(key))

    def get(self, key: str, default: Any = None) -> Any:
        return unwrap(super().get(key, default))

    def copy(self) -> Context:
        return Context(self)


class NoCurrentContext(AirflowException, RuntimeError):
    """Airflow 2 raises the first of these bases, and Airflow 3 the second."""


_CURRENT_CONTEXT: list[Context] = []  # Not a context variable, so that a task's threads see it too.


def get_current_context() -> Context:
    if not _CURRENT_CONTEXT:
        raise NoCurrentContext("There is no current context: call get_current_context() from inside a running task.")
    return _CURRENT_CONTEXT[-1]


def current_or_none() -> Context | None:
    return _CURRENT_CONTEXT[-1] if _CURRENT_CONTEXT else None


@contextmanager
def set_current_context(context: Context) -> Iterator[Context]:
    _CURRENT_CONTEXT.append(context)
    try:
        yield context
    finally:
        _CURRENT_CONTEXT.pop()


def context_merge(context: Context, *args: Any, **kwargs: Any) -> None:
    if context is not None:
        context.update(*args, **kwargs)


def context_copy_partial(source: Context, keys: Any) -> Context:
    return Context({key: source[key] for key in source if key in keys})


def context_to_airflow_vars(context: Mapping[str, Any], in_env_var_format: bool = False) -> dict[str, str]:
    task, ti, run = context.get("task"), context.get("task_instance"), context.get("dag_run")
    date, email = getattr(run, "logical_date", None), getattr(task, "email", None)
    facts = _policy_variables(context) | {
        "dag_email": ",".join(email) if isinstance(email, list | tuple) else email,
        "dag_owner": getattr(task, "owner", None),
        "dag_id": getattr(ti, "dag_id", None),
        "task_id": getattr(ti, "task_id", None),
        "execution_date" if "execution_date" in context else "logical_date": date and date.isoformat(),
        "try_number": getattr(ti, "try_number", None),
        "dag_run_id": getattr(run, "run_id", None),
    }
    prefix = ENV_VAR_FORMAT_PREFIX if in_env_var_format else DEFAULT_FORMAT_PREFIX
    return {
        prefix + (name.upper() if in_env_var_format else name).removeprefix(prefix): str(value)
        for name, value in facts.items()
        if value
    }


def _policy_variables(context: Mapping[str, Any]) -> dict[str, Any]:
    policy = getattr(sys.modules.get("airflow_local_settings"), "get_airflow_context_vars", None)
    return dict(policy(context)) if policy else {}
