"""Serves `import airflow...` from the tables, and leaves installed providers to be found as usual."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from opcode import opmap
from types import FrameType, ModuleType
from typing import Any

from downwind.compat import generation, refusals, tables
from downwind.sdk import generation as sdk_generation

EXAMPLES = "airflow.example_dags"


def install() -> None:
    """Make `airflow` mean Downwind in this process, even where Apache Airflow is installed too."""
    loaded = sys.modules.get("airflow")
    if loaded is not None and not isinstance(loaded, ServedModule):
        raise RuntimeError(
            "Apache Airflow was imported before Downwind could serve its names. "
            "Set DOWNWIND_SERVE_AIRFLOW=1, or remove whatever imports `airflow` as Python starts."
        )
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)
    sdk_generation.source_evidence = generation.of_dag


def resolve(target: str) -> Any:
    """The object that a row points to."""
    path, _, attribute = target.partition(":")
    module = import_module(path)
    return getattr(module, attribute) if attribute else module


def is_installed(provider: str) -> bool:
    """Whether the official package serves this provider's names."""
    folders = [] if provider == "standard" else _folders(f"{tables.PROVIDERS}.{provider}")
    return any(os.path.isfile(os.path.join(each, "__init__.py")) for each in folders)


class ServedModule(ModuleType):
    """Takes each name from its row when it is first used."""

    _rows: dict[str, str]

    def __getattr__(self, name: str) -> Any:
        full_name = f"{self.__name__}.{name}"
        if name in self._rows:
            value = vars(self)[name] = resolve(self._rows[name])
            return value
        if full_name in tables.modules():
            return import_module(full_name)
        refusal = _refusal(full_name)
        # `from m import name` would replace an AttributeError's message with its own.
        raise refusal if _is_importing_from(sys._getframe(1)) else AttributeError(refusal.msg)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `airflow.decorators.task_group` must not hide the decorator of that name.
        if not (name in self._rows and isinstance(value, ServedModule)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._rows})


class Finder:
    """Both the finder and the loader of served modules."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "airflow":
            return None
        provider = refusals.provider_of(name)
        if provider and is_installed(provider):
            return _official_spec(name, path)
        if f"{name}.".startswith(f"{EXAMPLES}.") and (examples := _examples_spec(name, path)):
            return examples
        if _is_served(name, provider):
            return _served_spec(name)
        # `importlib.util.find_spec` asks too, and must hear None.
        if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
            raise _refusal(name)
        return None

    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        module = ServedModule(spec.name, "Served by Downwind.")
        rows = tables.rows(spec.name)
        if spec.name in tables.ON_OFFICIAL_SQL and is_installed("common.sql"):
            rows |= tables.ON_OFFICIAL_SQL[spec.name]
        vars(module).update(_rows=rows, __all__=[name for name in rows if not name.startswith("_")])
        return module

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        pass


class _GapFillingLoader(SourceFileLoader):
    """Loads an official provider's module, and gives it back the names and arguments that it has dropped."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _restore_names(module)
        if module.__name__ in tables.OLD_ARGUMENTS:
            from downwind.compat.adapters.arguments import accept_old

            classes, row = tables.OLD_ARGUMENTS[module.__name__]
            for name in vars(module).keys() & classes.split():
                accept_old(vars(module)[name], row)


def _restore_names(module: ModuleType) -> None:
    rows = tables.rows(module.__name__, built_in=False)
    own_fallback = vars(module).get("__getattr__")

    def fallback(name: str) -> Any:
        if name in rows:
            return resolve(rows[name])
        if own_fallback:
            return own_fallback(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = fallback


def _is_served(name: str, provider: str | None) -> bool:
    if provider:
        return name in tables.modules() and (provider == "standard" or provider in refusals.BUILT_IN_PROVIDERS)
    return name in tables.modules() or name.removeprefix(f"{tables.PROVIDERS}.") in refusals.FAMILIES


def _served_spec(name: str) -> ModuleSpec:
    spec = ModuleSpec(name, Finder, origin="downwind", is_package=True)  # type: ignore[arg-type]
    if name.startswith(tables.PROVIDERS) and not refusals.provider_of(name):
        spec.submodule_search_locations = _folders(name)
    return spec


def _official_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    parent = name.rpartition(".")[0]
    # `sys.path` may have grown since the packages above the provider were made.
    spec = PathFinder.find_spec(name, path if refusals.provider_of(parent) else _folders(parent))
    if spec is None:
        return _served_spec(name) if name in tables.modules() else None
    if spec.origin and (tables.rows(name, built_in=False) or name in tables.OLD_ARGUMENTS):
        spec.loader = _GapFillingLoader(name, spec.origin)
    return spec


def _examples_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """Airflow's example DAGs import their helpers by this name, from a copy of their folder or from Airflow's own."""
    if name != EXAMPLES:
        return PathFinder.find_spec(name, path)
    leaf = name.rpartition(".")[2]
    copies = [entry for entry in sys.path if os.path.basename(entry) == leaf]
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [*copies, *_folders(leaf), *_folders(name)]
    return spec if spec.submodule_search_locations else None


def _folders(package: str) -> list[str]:
    candidates = (os.path.join(entry, *package.split(".")) for entry in sys.path)
    return [folder for folder in candidates if os.path.isdir(folder)]


def _refusal(name: str) -> ModuleNotFoundError:
    provider = refusals.provider_of(name)
    if provider and provider != "standard" and not is_installed(provider):
        return refusals.missing_provider(name, provider)
    return refusals.unsupported(name)


def _is_importing_from(frame: FrameType) -> bool:
    return frame.f_code.co_code[frame.f_lasti] == opmap["IMPORT_FROM"]
