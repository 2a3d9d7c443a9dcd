"""What templates reach as `macros`. Each plugin's macros are here too, under the plugin's name."""

from __future__ import annotations

from datetime import datetime, timedelta
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import pendulum

_MODULES = ("dateutil", "json", "time", "uuid", "yaml")


def ds_add(ds: str, days: int) -> str:
    return (datetime.strptime(str(ds), "%Y-%m-%d") + timedelta(days)).strftime("%Y-%m-%d") if days else str(ds)


def ds_format(ds: str, input_format: str, output_format: str) -> str:
    return datetime.strptime(str(ds), input_format).strftime(output_format)


def ds_format_locale(ds: str, input_format: str, output_format: str, locale: Any = None) -> str:
    try:
        dates = import_module("babel.dates")
    except ImportError:
        raise ImportError("macros.ds_format_locale needs Babel. Install the package `babel`.") from None
    moment = datetime.strptime(str(ds), input_format)
    return str(dates.format_datetime(moment, output_format, locale=locale or dates.LC_TIME or "en_US"))


def datetime_diff_for_humans(dt: datetime, since: pendulum.DateTime | None = None) -> str:
    return pendulum.instance(dt).diff_for_humans(since)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(name)
    if name == "random":
        return import_module("random").random
    if not name.startswith("__"):
        from downwind.sdk import plugins

        for plugin in plugins.load():
            if plugin.name == name:
                return SimpleNamespace(**{macro.__name__: macro for macro in plugin.macros})
    raise AttributeError(f"There is no macro, and no plugin, named {name!r}.")
