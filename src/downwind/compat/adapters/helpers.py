"""The small functions of `airflow.utils` that work on plain values."""

from __future__ import annotations

import hashlib
import re
import secrets
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import filterfalse, tee
from typing import TYPE_CHECKING, Any, TypeVar

from downwind.sdk.notset import NOTSET

if TYPE_CHECKING:
    import jinja2

T = TypeVar("T")
S = TypeVar("S")

md5 = partial(hashlib.md5, usedforsecurity=False)


def is_container(obj: object) -> bool:
    return isinstance(obj, Iterable) and not isinstance(obj, str)


def as_tuple(obj: Any) -> tuple[Any, ...]:
    return tuple(obj) if is_container(obj) else (obj,)


def as_flattened_list(iterable: Iterable[Iterable[T]]) -> list[T]:
    return [item for items in iterable for item in items]


def chunks(items: Sequence[T], chunk_size: int) -> Iterator[Sequence[T]]:
    if chunk_size < 1:
        raise ValueError(f"chunk_size must be at least 1, not {chunk_size}.")
    return (items[start : start + chunk_size] for start in range(0, len(items), chunk_size))


def reduce_in_chunks(
    fn: Callable[[S, Sequence[T]], S], iterable: Sequence[T], initializer: S, chunk_size: int = 0
) -> S:
    return reduce(fn, chunks(iterable, chunk_size or len(iterable) or 1), initializer)


def partition(pred: Callable[[T], bool], iterable: Iterable[T]) -> tuple[Iterable[T], Iterable[T]]:
    """The items that fail the test, then those that pass it."""
    first, second = tee(iterable)
    return filterfalse(pred, first), filter(pred, second)


def exactly_one(*args: object) -> bool:
    if args and is_container(args[0]):
        raise ValueError("Pass the values one by one: exactly_one(*values).")
    return sum(1 for arg in args if arg) == 1


def at_most_one(*args: object) -> bool:
    return sum(1 for arg in args if arg is not NOTSET and arg) <= 1


def merge_dicts(dict1: Mapping[Any, Any], dict2: Mapping[Any, Any]) -> dict[Any, Any]:
    """Merges at every depth. The second wins."""
    shared = (key for key, value in dict2.items() if isinstance(value, dict) and isinstance(dict1.get(key), dict))
    return {**dict1, **dict2, **{key: merge_dicts(dict1[key], dict2[key]) for key in shared}}


def prune_dict(val: Any, mode: str = "strict") -> Any:
    """Drops None (`strict`) or all that is false (`truthy`) from dicts and lists at every depth."""
    if mode not in ("strict", "truthy"):
        raise ValueError(f"mode must be 'strict' or 'truthy', not {mode!r}.")

    def stays(value: object) -> bool:
        return value is not None if mode == "strict" else bool(value)

    if isinstance(val, dict):
        return {key: pruned for key, value in val.items() if stays(pruned := prune_dict(value, mode))}
    if isinstance(val, list):
        return [pruned for value in val if stays(pruned := prune_dict(value, mode))]
    return val


def convert_camel_to_snake(camel_str: str) -> str:
    return (camel_str[:1] + re.sub("[A-Z]+", r"_\g<0>", camel_str[1:])).lower()


def to_boolean(astring: str | None) -> bool:
    return (astring or "").strip().lower() in ("1", "on", "t", "true", "y", "yes")


def get_random_string(length: int = 8, choices: str = string.ascii_letters + string.digits) -> str:
    return "".join(secrets.choice(choices) for _ in range(length))


def parse_template_string(template_string: str) -> tuple[str | None, jinja2.Template | None]:
    from jinja2.sandbox import SandboxedEnvironment

    if "{{" not in template_string:
        return template_string, None
    return None, SandboxedEnvironment().from_string(template_string)


def render_template_to_string(template: jinja2.Template, context: Mapping[str, Any]) -> str:
    return "".join(map(str, template.generate(context)))


def render_template_as_native(template: jinja2.Template, context: Mapping[str, Any]) -> Any:
    from jinja2.nativetypes import native_concat

    return native_concat(template.generate(context))
