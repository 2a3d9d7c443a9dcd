"""Checking values against the JSON schemas of params."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET

from downwind.core.errors import Invalid
from downwind.core.spec import ParamSpec


def problem_with(value: Any, schema: Mapping[str, Any]) -> str | None:
    if not schema:
        return None
    import jsonschema  # Slow to import, and most params have no schema.

    try:
        jsonschema.validate(value, dict(schema), format_checker=jsonschema.FormatChecker())
    except jsonschema.ValidationError as error:
        return error.message
    except jsonschema.SchemaError as error:
        return f"its schema is not valid: {error.message}"
    return None


def check_value(name: str, param: ParamSpec, value: Any) -> None:
    if problem := problem_with(value, param.schema):
        raise Invalid(f"Invalid input for param {name}: {problem}")


def without_masks(params: Mapping[str, ParamSpec], conf: Mapping[str, Any]) -> dict[str, Any]:
    """A form sends back the defaults that it was shown. A masked one stands for what the DAG's file gives."""
    masks = {name: param.default for name, param in params.items() if param.is_masked}
    return {name: value for name, value in conf.items() if value != masks.get(name, UNSET)}


def check_conf(params: Mapping[str, ParamSpec], conf: Mapping[str, Any]) -> None:
    for name, param in params.items():
        if param.is_masked and name not in conf:
            continue
        value = conf.get(name, param.default)
        if value is UNSET:
            raise Invalid(f"The param {name!r} has no default. Give it a value in the run's conf.")
        check_value(name, param, value)
