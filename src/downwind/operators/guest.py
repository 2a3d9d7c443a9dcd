"""The program that calls a task's function in another Python, and the form in which values travel to and fro.

It is copied out and run as a script, so it keeps to the standard library and to the syntax of Python 3.7.
"""

from __future__ import annotations

import importlib
import io
import json
import linecache
import os
import pickle
import sys
import types
from datetime import datetime, timedelta, timezone
from typing import Any

SETUP, ARGUMENTS, RESULT, ERROR = "setup.json", "arguments", "result", "error.txt"
_PROTOCOL = 4


def dumps(value: Any, serializer: str) -> bytes:
    """Pendulum's dates go as text, since the other side may have another major version of it, or none."""

    def persistent_id(_: Any, item: Any) -> Any:
        if isinstance(item, datetime) and type(item).__module__.startswith("pendulum"):
            return item.isoformat(), getattr(item.tzinfo, "name", None)
        return None

    buffer = io.BytesIO()
    pickler = type("Pickler", (importlib.import_module(serializer).Pickler,), {"persistent_id": persistent_id})
    pickler(buffer, protocol=_PROTOCOL).dump(value)
    return buffer.getvalue()


def loads(data: bytes, serializer: str) -> Any:
    base = getattr(importlib.import_module(serializer), "Unpickler", pickle.Unpickler)
    unpickler = type("Unpickler", (base,), {"persistent_load": lambda _, parts: _moment(*parts)})
    return unpickler(io.BytesIO(data)).load()


def _moment(text: str, zone: str | None) -> datetime:
    moment = datetime.fromisoformat(text)
    try:
        import pendulum
    except ImportError:
        return moment
    if moment.tzinfo is None:
        return pendulum.instance(moment, tz=None)
    if zone is None or zone[0] in "+-":
        return pendulum.instance(moment.astimezone(timezone(moment.utcoffset() or timedelta())))
    return pendulum.instance(moment).in_timezone(zone)


def _connect(descriptor: int) -> None:
    """Where Downwind is installed, let the function use Variables and Connections."""
    try:
        from downwind.operators.relay import connect
    except ImportError:
        return
    connect(descriptor)


def _define(setup: dict[str, Any]) -> Any:
    """Make the function in a module of its own, which also answers to the name of the one that it came from."""
    name, source = setup["name"], "from __future__ import annotations; pass\n" + setup["source"]
    module = types.ModuleType("__main__")
    module.__dict__.update(virtualenv_string_args=setup["string_args"], os=os, sys=sys)
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    exec(compile(source, name, "exec"), module.__dict__)
    if setup["module"]:
        sys.modules[setup["module"]] = module
    return getattr(module, name)


def _call(folder: str) -> None:
    with open(os.path.join(folder, SETUP), encoding="utf-8") as text:
        setup = json.load(text)
    serializer = setup["serializer"]
    _connect(setup["channel"])
    function = _define(setup)
    with open(os.path.join(folder, ARGUMENTS), "rb") as file:
        args, kwargs, offered = loads(file.read(), serializer)
    for key, data in offered.items():
        try:  # noqa: SIM105
            kwargs[key] = loads(data, serializer)
        except ImportError:
            pass  # This environment lacks the package that the key's value belongs to.
    result = function(*args, **kwargs)
    if isinstance(result, types.CoroutineType):
        import asyncio

        result = asyncio.run(result)
    data = dumps(result, serializer)
    with open(os.path.join(folder, RESULT), "wb") as output:
        output.write(data)


def _main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    try:
        _call(folder)
    except Exception as error:
        with open(os.path.join(folder, ERROR), "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{type(error).__name__}: {error}")
        raise


if __name__ == "__main__":
    _main()
