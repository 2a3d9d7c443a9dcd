"""Named values that are kept outside DAG files."""

from __future__ import annotations

import json
from typing import Any

from downwind.core.asks import DeleteVariable, GetVariable, ListVariables, SetVariable
from downwind.sdk import channel, secrets
from downwind.sdk.exceptions import ErrorResponse, ErrorType, VariableNotFound
from downwind.sdk.log import task_log
from downwind.sdk.masking import mask_secret
from downwind.sdk.notset import NOTSET


def _look_up(key: str) -> Any:
    value = secrets.variable(key)
    return channel.ask(GetVariable(key)) if value is None and channel.is_connected() else value


def _missing(key: str) -> VariableNotFound:
    why = secrets.why_missing("Variable", key)
    message = f"Variable {key} does not exist{why}. Create it, or set {secrets.VAR_ENV_PREFIX}{key.upper()}."
    return VariableNotFound(ErrorResponse(ErrorType.VARIABLE_NOT_FOUND, {"message": message}))


class Variable:
    key: Any = None
    """Queries of Airflow's database name this on the class."""

    def __init__(
        self, key: str | None = None, value: Any = None, description: str | None = None, *, val: Any = None
    ) -> None:
        self.key = key
        self.value = self.val = val if value is None else value
        self.description = description

    @classmethod
    def get(cls, key: str, default: Any = NOTSET, deserialize_json: bool = False, *, default_var: Any = NOTSET) -> Any:
        """`default_var` is Airflow 2's name for `default`."""
        value = _look_up(key)
        if value is None:
            if default is NOTSET and default_var is NOTSET:
                raise _missing(key)
            return default_var if default is NOTSET else default
        mask_secret(value, key)
        if not (deserialize_json and isinstance(value, str)):
            return value
        try:
            return json.loads(value)
        except ValueError as error:
            error.add_note(f"The Variable {key!r} was read with deserialize_json=True, but is not JSON.")
            raise

    @classmethod
    async def aget(cls, key: str, default: Any = NOTSET, deserialize_json: bool = False) -> Any:
        import asyncio

        return await asyncio.to_thread(cls.get, key, default, deserialize_json)

    @classmethod
    def set(
        cls, key: str, value: Any, description: str | None = None, serialize_json: bool = False, session: Any = None
    ) -> None:
        text = json.dumps(value, indent=2) if serialize_json else str(value)
        mask_secret(text, key)
        if secrets.variable(key) is not None:
            task_log.warning(
                "The Variable %r is also in a secrets backend or the environment, which is read first.", key
            )
        channel.ask(SetVariable(key, text, description))

    @classmethod
    def setdefault(cls, key: str, default: Any, description: str | None = None, deserialize_json: bool = False) -> Any:
        value = cls.get(key, None, deserialize_json)
        if value is not None:
            return value
        if default is None:
            raise ValueError(f"The Variable {key!r} does not exist, and None cannot be its value.")
        cls.set(key, default, description, deserialize_json)
        return default

    @classmethod
    def update(cls, key: str, value: Any, serialize_json: bool = False, session: Any = None) -> None:
        if _look_up(key) is None:
            raise _missing(key)
        cls.set(key, value, serialize_json=serialize_json)

    @classmethod
    def delete(cls, key: str, session: Any = None) -> int:
        """Returns how many were deleted from the database."""
        existed = channel.ask(GetVariable(key)) is not None
        channel.ask(DeleteVariable(key))
        return int(existed)

    @classmethod
    def keys(cls, prefix: str | None = None) -> list[str]:
        """Of those in the database."""
        return channel.ask(ListVariables(prefix or ""))

    @staticmethod
    def get_variable_from_secrets(key: str) -> Any:
        return Variable.get(key, None)
