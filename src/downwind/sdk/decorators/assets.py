"""`@asset`: an asset, and a DAG of one task that updates it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any

from downwind.core.asks import GetAsset
from downwind.core.assets import AssetRef
from downwind.sdk import channel
from downwind.sdk.assets import Asset, AssetAll, BaseAsset
from downwind.sdk.calling import call
from downwind.sdk.dag import DAG
from downwind.sdk.decorators.base import _TaskDecorator
from downwind.sdk.exceptions import AirflowNotFoundException
from downwind.sdk.operator import BaseOperator

_GIVEN = ("self", "context", "outlet_events")


class _AssetMainOperator(BaseOperator):
    """Each argument of the function that has no default is the asset of that name, unless it is one of `_GIVEN`."""

    ui_color = "#ffefeb"

    def __init__(self, *, python_callable: Callable[..., Any], **kwargs: Any) -> None:
        parameters = inspect.signature(python_callable).parameters.values()
        self._wanted = [p.name for p in parameters if p.default is p.empty]
        for p in parameters:
            if p.default is p.empty and p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
                raise TypeError(f"@asset passes arguments by name, so {python_callable.__name__}() cannot take {p}.")
        self.python_callable = python_callable
        super().__init__(inlets=[Asset.ref(name=name) for name in self._wanted if name not in _GIVEN], **kwargs)

    def execute(self, context: Any) -> Any:
        given = {"self": self.outlets[0], "context": context, "outlet_events": context["outlet_events"]}
        return call(
            self.python_callable, **{name: given[name] if name in given else _find(name) for name in self._wanted}
        )


def _find(name: str) -> Asset:
    spec = channel.ask(GetAsset(AssetRef(name=name)))
    if spec is None:
        raise AirflowNotFoundException(f"No DAG declares an asset named {name!r}. Declare it, or rename the argument.")
    return Asset.from_spec(spec)


def _define(function: Any, name: str, outlets: Sequence[BaseAsset], options: dict[str, Any]) -> None:
    with DAG(**{"catchup": False, **options, "dag_id": options.get("dag_id") or name}):
        if not isinstance(function, _TaskDecorator):
            _AssetMainOperator(task_id=function.__name__, python_callable=function, outlets=outlets)
        elif "outlets" in function.kwargs:
            raise TypeError(
                f"@asset sets the outlets of {name!r}. Remove outlets= from its @task, or use @asset.multi."
            )
        else:
            function.override(outlets=outlets)()


class AssetDefinition(Asset):
    """What a function under `@asset` becomes."""


class asset:
    """Arguments other than an asset's own are those of its DAG."""

    def __init__(self, *, schedule: Any, name: str | None = None, **options: Any) -> None:
        self._name = name
        self._own = {key: options.pop(key) for key in ("uri", "group", "extra", "watchers") if key in options}
        self._options = {"schedule": schedule, **options}

    def __call__(self, f: Callable[..., Any]) -> AssetDefinition:
        definition = AssetDefinition(self._name or f.__name__, **self._own)
        _define(f, definition.name, [definition], self._options)
        return definition

    class multi:
        """One function that updates several assets."""

        def __init__(self, *, schedule: Any, outlets: Collection[BaseAsset], **options: Any) -> None:
            if not outlets:
                raise ValueError("@asset.multi needs at least one asset in outlets=.")
            self._outlets = list(outlets)
            self._options = {"schedule": schedule, **options}

        def __call__(self, f: Callable[..., Any]) -> AssetAll:
            _define(f, f.__name__, self._outlets, self._options)
            return AssetAll(*self._outlets)
