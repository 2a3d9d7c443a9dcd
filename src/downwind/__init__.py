"""Downwind: a workflow orchestrator that runs Apache Airflow's DAGs unchanged."""

from __future__ import annotations

__version__ = "0.1.0"

AIRFLOW_VERSION = "3.3.2"
"""The release that Downwind answers as. Providers choose their imports by it, and API clients their calls."""

# Every process imports this package, so a name's module is only loaded once that name is used.
_NAMES = {
    "assets": "Asset AssetAlias AssetAll AssetAny AssetWatcher Metadata",
    "connection": "Connection",
    "context": "Context get_current_context",
    "dag": "DAG",
    "deadlines": "AsyncCallback DeadlineAlert DeadlineReference SyncCallback",
    "decorators": "asset dag result setup task task_group teardown",
    "edges": "Label chain chain_linear cross_downstream",
    "groups": "TaskGroup",
    "hook": "BaseHook",
    "loading": "get_parsing_context",
    "notifier": "BaseNotifier",
    "object_storage": "ObjectStoragePath",
    "operator": "BaseOperator",
    "params": "Param",
    "retry_policy": "ExceptionRetryPolicy RetryAction RetryDecision RetryPolicy RetryRule",
    "sensor": "BaseSensorOperator PokeReturnValue",
    "states": "TriggerRule WeightRule",
    "templates": "literal",
    "variable": "Variable",
    "xcom_arg": "XComArg",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = sorted(_MODULES)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'downwind' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"downwind.sdk.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
