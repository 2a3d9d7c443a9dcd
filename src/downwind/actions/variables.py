"""What a user may do to Variables."""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from downwind.actions.masking import masked_text, restored_text
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.records import VariableRecord
from downwind.settings import Settings
from downwind.store import variables
from downwind.store.database import Transaction

_LONGEST_KEY = 250


def get(tx: Transaction, key: str) -> VariableRecord:
    if found := variables.get(tx, key):
        return found
    raise _missing(key)


def create(tx: Transaction, variable: VariableRecord, *, overwrite: bool = False) -> VariableRecord:
    if not 0 < len(variable.key) <= _LONGEST_KEY:
        raise Invalid(f"A Variable's key has 1 to {_LONGEST_KEY} characters.")
    if not overwrite and variables.get(tx, variable.key):
        raise Conflict(f"The Variable {variable.key!r} already exists.")
    variables.put(tx, variable)
    return variable


def change(tx: Transaction, key: str, **fields: Any) -> VariableRecord:
    stored = get(tx, key)
    variable = replace(stored, **fields)
    variable.value = restored_text(variable.value, stored.value)
    variables.put(tx, variable)
    return variable


def delete(tx: Transaction, key: str) -> None:
    if not variables.remove(tx, key):
        raise _missing(key)


def shown(settings: Settings, variable: VariableRecord) -> VariableRecord:
    return replace(variable, value=masked_text(settings, variable.value, variable.key))


def _missing(key: str) -> NotFound:
    return NotFound(f"There is no Variable {key!r}.")
