"""Params: named values with a default and a JSON schema, which a run's conf may override."""

from __future__ import annotations

import copy
from collections.abc import ItemsView, Iterator, Mapping, MutableMapping, ValuesView
from typing import TYPE_CHECKING, Any

from downwind.core.params import problem_with
from downwind.sdk.config import settings
from downwind.sdk.exceptions import ParamValidationError
from downwind.sdk.notset import NOTSET

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG
    from downwind.sdk.task_node import AbstractOperator


class Param:
    """Keyword arguments other than these make up its JSON schema."""

    def __init__(
        self, default: Any = NOTSET, description: str | None = None, source: str | None = None, **kwargs: Any
    ) -> None:
        self.value = default
        self.description = description
        self.source = source
        self.schema: dict[str, Any] = kwargs.get("schema", kwargs)

    @property
    def has_value(self) -> bool:
        return self.value is not NOTSET and self.value is not None

    def resolve(self, value: Any = NOTSET, suppress_exception: bool = False) -> Any:
        """Check the value, or else the default, and keep it."""
        value = self.value if value is NOTSET else value
        problem = (
            "No value passed and Param has no default value" if value is NOTSET else problem_with(value, self.schema)
        )
        if problem is None:
            self.value = value
            return value
        if suppress_exception:
            return None
        raise ParamValidationError(problem)

    def serialize(self) -> dict[str, Any]:
        return {"value": self.value, "description": self.description, "schema": self.schema, "source": self.source}

    def dump(self) -> dict[str, Any]:
        value = None if self.value is NOTSET else self.value
        return {"__class": f"{self.__module__}.{type(self).__name__}", **self.serialize(), "value": value}

    def __repr__(self) -> str:
        return f"Param({self.value!r})"


class ParamsDict(MutableMapping[str, Any]):
    """Indexing gives checked values. As in Airflow, `items()` and `values()` give the `Param`s themselves."""

    def __init__(self, dict_obj: Mapping[str, Any] | None = None, suppress_exception: bool = False) -> None:
        if not isinstance(dict_obj or {}, Mapping):
            raise TypeError(f"params must be a mapping, not {type(dict_obj).__name__}.")
        self._params = {
            name: value if isinstance(value, Param) else Param(value) for name, value in (dict_obj or {}).items()
        }
        self.suppress_exception = suppress_exception

    def __getitem__(self, key: str) -> Any:
        return self._resolve(key, self._params[key])

    def __setitem__(self, key: str, value: Any) -> None:
        if isinstance(value, Param):
            self._params[key] = value
        else:
            param = copy.copy(self._params.get(key) or Param())  # A DAG and its tasks share `Param`s.
            self._resolve(key, param, value)
            self._params[key] = param

    def _resolve(self, key: str, param: Param, value: Any = NOTSET) -> Any:
        try:
            return param.resolve(value, self.suppress_exception)
        except ParamValidationError as error:
            raise ParamValidationError(f"Invalid input for param {key}: {error}") from None

    def __delitem__(self, key: str) -> None:
        del self._params[key]

    def __contains__(self, key: object) -> bool:
        return key in self._params

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __len__(self) -> int:
        return len(self._params)

    def __eq__(self, other: object) -> bool:
        return self.dump() == (other.dump() if isinstance(other, ParamsDict) else other)

    def __copy__(self) -> ParamsDict:
        return ParamsDict(self._params, self.suppress_exception)

    def __repr__(self) -> str:
        return repr(self.dump())

    def items(self) -> ItemsView[str, Param]:
        return self._params.items()

    def values(self) -> ValuesView[Param]:
        return self._params.values()

    def update(self, other: Any = (), /, **values: Any) -> None:
        super().update(other._params if isinstance(other, ParamsDict) else other, **values)

    def get_param(self, key: str) -> Param:
        return self._params[key]

    def validate(self) -> dict[str, Any]:
        return {key: self[key] for key in self}

    def dump(self) -> dict[str, Any]:
        return {key: param.resolve(suppress_exception=True) for key, param in self.items()}

    serialize = dump


class DagParam:
    """Stands for one of a DAG's params in a task's arguments, until the task runs."""

    def __init__(self, current_dag: DAG, name: str, default: Any = NOTSET) -> None:
        if default is not NOTSET:
            current_dag.params[name] = default
        self._name = name
        self._default = default.value if isinstance(default, Param) else default

    def iter_references(self) -> Iterator[tuple[AbstractOperator, str]]:
        return iter(())

    def resolve(self, context: Mapping[str, Any]) -> Any:
        conf = context["dag_run"].conf or {}
        value = conf.get(self._name, self._default)
        if value is NOTSET and self._name not in context["params"]:
            raise ParamValidationError(f"The param {self._name!r} has no default. Give it a value in the run's conf.")
        return context["params"][self._name] if value is NOTSET else value

    def __repr__(self) -> str:
        return f"DagParam({self._name!r})"


def process_params(
    dag: DAG, task: AbstractOperator | None, dagrun_conf: Mapping[str, Any] | None, *, suppress_exception: bool = False
) -> dict[str, Any]:
    """The checked values that a task sees as `params`."""
    params = ParamsDict(dag.params, suppress_exception)
    params.update(ParamsDict(task.params if task else None))
    params = copy.deepcopy(params) if params else params  # Under `dag.test()`, all tasks share one process.
    if dagrun_conf and settings().conf_overrides_params:
        params.update(dagrun_conf)
    return params.validate()
