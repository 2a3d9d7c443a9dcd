"""Lets a provider's class take arguments as its earlier releases spelt them."""

from __future__ import annotations

import inspect
from functools import wraps
from typing import Any

from downwind.sdk.defaults import BaseOperatorMeta, constructor_of


def accept_old(kind: type[Any], row: str) -> None:
    """`old=new` renames an argument, and `name:no/yes` gives the words that replaced False and True."""
    init = kind.__init__
    signature = inspect.signature(init)
    pairs = (word.split("=") for word in row.split() if "=" in word)
    renames = {old: new for old, new in pairs if old not in signature.parameters}
    flags = dict(word.split(":") for word in row.split() if ":" in word)

    @wraps(init)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(kind, BaseOperatorMeta):  # `default_args` may hold the old spelling.
            constructor_of(__init__).complete(args, kwargs)
        for name, words in flags.items():
            if isinstance(kwargs.get(name), bool):
                kwargs[name] = words.split("/")[kwargs[name]]
        init(self, *args, **_renamed(kind, kwargs, renames))

    old = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in renames]
    parameters = sorted([*signature.parameters.values(), *old], key=lambda parameter: parameter.kind)
    vars(__init__)["__signature__"] = signature.replace(parameters=parameters)
    del vars(__init__)["__wrapped__"]  # Or `partial()` would look past this signature, and refuse the old names.
    kind.__init__ = __init__


def _renamed(kind: type, kwargs: dict[str, Any], renames: dict[str, str]) -> dict[str, Any]:
    """As in the releases that had both, the old name wins over the new."""
    values: dict[str, Any] = {}
    for old, new in renames.items():
        value = kwargs.pop(old, None)
        if value is not None and values.setdefault(new, value) != value:
            names = " and ".join(name for name, target in renames.items() if target == new)
            raise TypeError(f"{kind.__name__} now has a single {new}, so {names} cannot differ. Pass only {new}.")
    return kwargs | values
