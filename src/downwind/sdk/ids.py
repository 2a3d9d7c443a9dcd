"""The ids of DAGs, tasks and groups: which are valid, and which a DAG has used."""

from __future__ import annotations

import re

from downwind.sdk.exceptions import DuplicateTaskIdFound

_KEY = re.compile(r"[\w.-]+")
_NUMBERED = re.compile(r"(.+)__(\d+)")


def validate_key(k: str, max_length: int = 250) -> None:
    if not isinstance(k, str):
        raise TypeError(f"An id must be a string, but {k!r} is of type {type(k).__name__}.")
    if len(k) > max_length:
        raise ValueError(f"The id {k!r} has {len(k)} characters. Shorten it to {max_length}.")
    if not _KEY.fullmatch(k):
        raise ValueError(f"The id {k!r} must be made of letters, digits, dashes, dots and underscores only.")


def validate_group_key(k: str, max_length: int = 200) -> None:
    validate_key(k, max_length)
    if "." in k:
        raise ValueError(f"The group id {k!r} may not hold a dot, which is what joins the ids of nested groups.")


def stem_of(node_id: str) -> str:
    """`load` for both `load` and `load__2`."""
    return numbered[1] if (numbered := _NUMBERED.fullmatch(node_id)) else node_id


class UsedIds(set[str]):
    """Tasks and groups share one space of ids."""

    def __init__(self, *ids: str) -> None:
        super().__init__(*ids)
        self._highest: dict[str, int] = {}

    def claim(self, node_id: str, dag_id: str) -> None:
        if node_id in self:
            raise DuplicateTaskIdFound(
                f"The id {node_id!r} has already been added to the DAG {dag_id!r}. Give each task and group its own."
            )
        self.add(node_id)
        if numbered := _NUMBERED.fullmatch(node_id):
            self._highest[numbered[1]] = max(int(numbered[2]), self._highest.get(numbered[1], 0))

    def next_number(self, node_id: str) -> int:
        return self._highest.get(stem_of(node_id), 0) + 1
