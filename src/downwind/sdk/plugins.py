"""Plugins, from the plugins folder and from installed packages. They are user code."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from downwind.core.errands import PluginFacts, Plugins
from downwind.sdk.config import settings
from downwind.sdk.discovery import Scanner, ignore_syntax
from downwind.sdk.importing import qualname
from downwind.sdk.log import task_log
from downwind.sdk.masking import masker

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

import_errors: dict[str, str] = {}
"""By file or entry point, why its plugins are missing."""


class AirflowPluginException(Exception):
    pass


class AirflowPlugin:
    """Its views, menu items, apps and middlewares are for Airflow's web server, and have no effect here."""

    name: str | None = None
    source = ""
    macros: Sequence[Any] = ()
    timetables: Sequence[Any] = ()
    partition_mappers: Sequence[Any] = ()
    windows: Sequence[Any] = ()
    listeners: Sequence[Any] = ()
    operator_extra_links: Sequence[Any] = ()
    global_operator_extra_links: Sequence[Any] = ()
    priority_weight_strategies: Sequence[Any] = ()

    @classmethod
    def validate(cls) -> None:
        if not cls.name:
            raise AirflowPluginException(f"The plugin {cls.__name__} needs a `name`.")

    @classmethod
    def on_load(cls, *args: Any, **kwargs: Any) -> None:
        pass


@cache
def entry_points() -> tuple[EntryPoint, ...]:
    """Slow, but it runs no user code, so a library parent does it for all its forks."""
    from importlib import metadata

    return tuple(metadata.entry_points(group="airflow.plugins"))


_loaded: dict[Path, list[AirflowPlugin]] = {}


@contextmanager
def suspended() -> Iterator[None]:
    """Within this there are none, unless they are already loaded."""
    folder = settings().plugins_folder
    none: list[AirflowPlugin] = []
    _loaded.setdefault(folder, none)
    try:
        yield
    finally:
        if _loaded[folder] is none:
            del _loaded[folder]


def load() -> list[AirflowPlugin]:
    """Once for the process. One that fails is logged and left out, so that it stops no DAG that does not need it."""
    folder = settings().plugins_folder
    if folder not in _loaded:
        plugins = _loaded[folder] = []  # A plugin that asks for plugins as it loads gets those so far.
        for origin, find in _sources(folder):
            try:
                for kind in filter(_is_plugin, find()):
                    _admit(kind, origin, plugins)
            except (Exception, SystemExit) as error:
                import_errors[origin] = masker.text(f"{type(error).__name__}: {error}")
                say = task_log.debug if _is_for_the_web_server(origin, error) else task_log.warning
                say("The plugins of %s were not loaded. %s", origin, import_errors[origin])
    return _loaded[folder]


def _is_for_the_web_server(origin: str, error: BaseException) -> bool:
    """A package such as Cosmos brings a plugin that nobody asked for, and must not warn in every task's log."""
    lacks_it = isinstance(error, ModuleNotFoundError) and error.name in ("fastapi", "flask", "flask_appbuilder")
    return lacks_it and any(point.value == origin for point in entry_points())


def listing() -> Plugins:
    def facts(plugin: AirflowPlugin) -> PluginFacts:
        parts = [part for part in PluginFacts.__struct_fields__ if part not in ("name", "source")]
        offered = {part: [_dotted_name(thing) for thing in getattr(plugin, part)] for part in parts}
        return PluginFacts(name=str(plugin.name), source=plugin.source, **offered)

    return Plugins([facts(plugin) for plugin in load()], import_errors)


def _dotted_name(thing: object) -> str:
    return thing.__name__ if isinstance(thing, ModuleType) else qualname(thing)


def _is_plugin(thing: Any) -> bool:
    return issubclass(type(thing), type) and issubclass(thing, AirflowPlugin) and thing is not AirflowPlugin


def _admit(kind: type[AirflowPlugin], source: str, plugins: list[AirflowPlugin]) -> None:
    if kind.name is None and kind.__subclasses__():
        return  # Only a base for others.
    kind.validate()
    if all(plugin.name != kind.name for plugin in plugins):
        plugin = kind()
        plugin.source = source
        plugin.on_load()
        plugins.append(plugin)


def _sources(folder: Path) -> Iterator[tuple[str, Callable[[], list[Any]]]]:
    for name in Scanner(folder, safe_mode=False).scan(ignore_syntax(settings())).files:
        if name.endswith(".py"):
            yield str(folder / name), partial(_contents, folder / name, folder)
    for point in entry_points():
        yield point.value, partial(_entry, point)


def _entry(point: EntryPoint) -> list[Any]:
    return [point.load()]


def _contents(path: Path, folder: Path) -> list[Any]:
    """The folder is mostly hooks and operators. They are left for the DAGs that import them."""
    return list(vars(_import(path, folder)).values()) if b"Plugin" in path.read_bytes() else []


def _import(path: Path, folder: Path) -> ModuleType:
    """By the name that a DAG would import it by, where that leads here, so that each class exists once."""
    parts = path.relative_to(folder).with_suffix("").parts
    name = ".".join(parts).removesuffix(".__init__")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        usual = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        usual = None
    if usual and usual.origin == str(path):
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location("_".join(("downwind_plugin", *parts)), path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
