"""The value of an argument that was not given, where None has a meaning of its own."""

from __future__ import annotations

from typing import Final, Self


class ArgNotSet:
    def __repr__(self) -> str:
        return "NOTSET"

    def __deepcopy__(self, memo: object) -> Self:
        return self


NOTSET: Final = ArgNotSet()


def is_arg_set(value: object) -> bool:
    return not isinstance(value, ArgNotSet)
