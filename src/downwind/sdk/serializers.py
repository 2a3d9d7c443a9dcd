"""How each type that JSON lacks is written and read, under the names and in the shapes that Airflow uses."""

from __future__ import annotations

import datetime as dt
import io
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import pendulum

from downwind.sdk.importing import import_string, qualname


class Codec(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]
    version: int = 1


_ZONE_INFO, _NAMED_ZONE = "zoneinfo.ZoneInfo", "pendulum.tz.timezone.Timezone"
_FIXED_ZONE = "pendulum.tz.timezone.FixedTimezone"


def _zone_name(zone: Any, moment: dt.datetime | None = None) -> str | int:
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name or int(zone.utcoffset(moment).total_seconds()) or "UTC"


def _write_moment(moment: dt.datetime) -> dict[str, Any]:
    zone = moment.tzinfo
    kind = _ZONE_INFO if type(zone) is ZoneInfo else _NAMED_ZONE if hasattr(zone, "key") else _FIXED_ZONE
    return {"timestamp": moment.timestamp(), "tz": zone and (_zone_name(zone, moment), kind, 1, True)}


def _read_moment(data: dict[str, Any]) -> dt.datetime:
    zone = CODECS[data["tz"][1]].read(data["tz"][0]) if data["tz"] else None
    return dt.datetime.fromtimestamp(data["timestamp"], zone)


def _write_frame(frame: Any) -> str:
    return bytes(frame.to_parquet()).hex()


def _read_frame(data: str) -> Any:
    return import_string("pandas.read_parquet")(io.BytesIO(bytes.fromhex(data)))


def _imported(name: str, write: Callable[[Any], Any]) -> dict[str, Codec]:
    """For a class that is slow to import, or may not be installed, and is built from what was written."""
    return {name: Codec(write, lambda data: import_string(name)(data))}


def _write_kubernetes(model: Any) -> Any:
    return import_string("kubernetes.client.ApiClient")().sanitize_for_serialization(model)


CODECS: dict[str, Codec] = {
    "builtins.tuple": Codec(list, tuple),
    "builtins.set": Codec(list, set),
    "builtins.frozenset": Codec(list, frozenset),
    "builtins.float": Codec(float.__repr__, float),  # Only NaN and the infinities.
    "decimal.Decimal": Codec(str, lambda data: Decimal(str(data))),
    "datetime.datetime": Codec(_write_moment, _read_moment, 2),
    "datetime.date": Codec(dt.date.isoformat, dt.date.fromisoformat, 2),
    "datetime.timedelta": Codec(lambda span: span.total_seconds(), lambda data: dt.timedelta(seconds=float(data)), 2),
    "pendulum.datetime.DateTime": Codec(_write_moment, lambda data: pendulum.instance(_read_moment(data), None), 2),
    "pendulum.date.Date": Codec(dt.date.isoformat, pendulum.Date.fromisoformat, 2),
    _ZONE_INFO: Codec(_zone_name, ZoneInfo),
    _NAMED_ZONE: Codec(_zone_name, pendulum.timezone),
    _FIXED_ZONE: Codec(_zone_name, pendulum.timezone),
    "pandas.DataFrame": Codec(_write_frame, _read_frame),
    "pandas.core.frame.DataFrame": Codec(_write_frame, _read_frame),
    "kubernetes.client.models.v1_pod.V1Pod": Codec(_write_kubernetes, dict),
    "kubernetes.client.models.v1_resource_requirements.V1ResourceRequirements": Codec(_write_kubernetes, dict),
    **_imported("uuid.UUID", str),
}
for _kind in ("bool", "bool_", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"):
    CODECS |= _imported(f"numpy.{_kind}", lambda number: number.item())
for _kind in ("float16", "float32", "float64"):
    CODECS |= _imported(f"numpy.{_kind}", float)


def codec_for(value: object) -> tuple[str, Codec] | None:
    """That of its class or, as for a named tuple, of its nearest base that has one."""
    for name in map(qualname, type(value).__mro__):
        if name in CODECS and not (name == "builtins.float" and isinstance(value, float) and math.isfinite(value)):
            return name, CODECS[name]
    return None
