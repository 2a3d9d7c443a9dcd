"""What providers use to find modules, and to keep their own old import paths working."""

from __future__ import annotations

import pkgutil
import sys
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from types import ModuleType
from typing import Any

from downwind.sdk.importing import import_string


class DeprecatedImportWarning(FutureWarning):
    pass


def iter_namespace(ns: ModuleType) -> Iterator[pkgutil.ModuleInfo]:
    return pkgutil.iter_modules(ns.__path__, f"{ns.__name__}.")


def is_valid_dotpath(path: object) -> bool:
    return isinstance(path, str) and all(part.isidentifier() for part in path.split("."))


def add_deprecated_classes(module_imports: Mapping[str, Mapping[str, str]], package: str, *_: Any, **__: Any) -> None:
    """Makes modules in `package` whose names lead elsewhere. Further arguments only word Airflow's warning."""
    for name, targets in module_imports.items():
        full_name = package if name == package else f"{package}.{name}"
        module = sys.modules.setdefault(full_name, ModuleType(full_name))
        vars(module)["__getattr__"] = partial(_forward, full_name, targets)


def _forward(module: str, targets: Mapping[str, str], name: str) -> Any:
    target = targets.get(name)
    if not target and "*" in targets and not name.startswith("__"):
        target = f"{targets['*']}.{name}"
    if not target:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    warnings.warn(f"{module}.{name} has moved to {target}.", DeprecatedImportWarning, stacklevel=2)
    return import_string(target)
