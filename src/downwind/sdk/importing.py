"""Objects by their dotted names, as settings, triggers and XComs give them."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def import_string(dotted_path: str) -> Any:
    module, _, name = dotted_path.rpartition(".")
    if not module:
        raise ImportError(f"{dotted_path!r} is not a dotted name such as `package.module.Class`.")
    try:
        return getattr(import_module(module), name)
    except AttributeError:
        raise ImportError(f"The module {module!r} has no {name!r}.") from None


def qualname(o: object, use_qualname: bool = False) -> str:
    """The dotted name of a class or function, or of any other object's class."""
    named: Any = o if callable(o) and hasattr(o, "__name__") else type(o)
    return f"{named.__module__}.{named.__qualname__ if use_qualname else named.__name__}"
