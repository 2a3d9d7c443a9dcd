"""One setting: how it is declared, and how its text becomes a value."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, overload

from downwind.settings.sources import Found, SettingError, Sources

if TYPE_CHECKING:
    from downwind.settings.table import Table

T = TypeVar("T")


class Setting(Generic[T]):
    """A row of the table. Reading it from a `Settings` gives its value, parsed once."""

    def __init__(
        self,
        name: str,
        parse: Callable[[str], T],
        default: str,
        doc: str,
        *,
        formerly: str = "",
        airflow_cfg: bool = True,
        secret: bool = False,
        hidden: bool = False,
    ) -> None:
        """`name` is `section/key`, and `formerly` Airflow 2's name for it. `{home}` may stand in a default."""
        self.names = [(section, key) for section, key in (text.split("/") for text in (name, formerly) if text)]
        self.parse = parse
        self.default = default
        self.doc = doc
        self.airflow_cfg = airflow_cfg
        self.secret = secret
        self.hidden = hidden or secret
        """Not shown. Unlike a secret, it may still be handed to workers."""

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.attribute = attribute

    @overload
    def __get__(self, settings: None, owner: type) -> Self: ...
    @overload
    def __get__(self, settings: Table, owner: type) -> T: ...
    def __get__(self, settings: Table | None, owner: type) -> Any:
        if settings is None:
            return self
        found = self.in_force(settings)
        try:
            value = settings.__dict__[self.attribute] = self.parse(found.text.strip())
        except ValueError as error:
            raise SettingError(f"{found.origin} is {'wrong' if self.hidden else repr(found.text)}: {error}.") from None
        return value

    def in_force(self, settings: Table) -> Found:
        return self.find(settings.sources) or self.by_default(settings)

    def by_default(self, settings: Table) -> Found:
        return Found(self.default.replace("{home}", str(settings.home)), "the default")

    def find(self, sources: Sources) -> Found | None:
        """Where the user set it. A blank value counts as unset, as Airflow's own files leave many so."""
        every = (sources.find(*name, airflow_cfg=self.airflow_cfg, command=self.secret) for name in self.names)
        given = [found for found in every if found and found.text.strip()]
        return min(given, key=lambda found: found.in_airflow_cfg, default=None)


def flag(text: str) -> bool:
    word = text.partition("#")[0].strip().lower()
    if word not in ("true", "t", "1", "false", "f", "0"):
        raise ValueError("write True or False")
    return word in ("true", "t", "1")


def count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("write a whole number, 0 or more")
    return int(text)


def seconds(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("write a number of seconds")
    return value


def permissions(text: str) -> int:
    if not re.fullmatch(r"(0o?)?[0-7]{3,4}", text):
        raise ValueError("write octal permissions, such as 0o750")
    return int(text, 8)


def words(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"write a regular expression ({error})") from None


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"Downwind supports {', '.join(choices)}")
        return text

    return parse


def generation(text: str) -> Literal[2, 3]:
    return 2 if one_of("2", "3")(text) == "2" else 3


def optional(parse: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda text: parse(text) if text else None


def absolute(text: str) -> Path:
    return Path(text).expanduser().absolute()


def urls(text: str) -> tuple[str, ...]:
    if not all(re.fullmatch(r"https?://(\[.+\]|[^/:@]+)(:\d+)?(/[^?#]*)?", url) for url in words(text)):
        raise ValueError("write an address such as http://HOST:8080/execution/, with no login")
    return words(text)


def timeout(text: str) -> float:
    if seconds(text) < 1:
        raise ValueError("write 1 or more")
    return seconds(text)


def pairs(text: str) -> list[tuple[str, str]]:
    given = filter(str.strip, text.split(","))
    found = [(name.strip(), value.strip()) for name, _, value in (pair.rpartition("=") for pair in given)]
    if not all(name and value for name, value in found):
        raise ValueError("write pairs such as data-eng=Op, between commas")
    return found


def refused(why: str, *allowed: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text and text.lower() not in map(str.lower, allowed):
            raise ValueError(why)
        return text

    return parse


def count_or_endless(text: str) -> float:
    return math.inf if text == "-1" else count(text)


def delete_options(text: str) -> dict[str, Any]:
    """Airflow spells them as the Python client does, and Kubernetes in camel case."""
    names = {"grace_period_seconds": "gracePeriodSeconds", "propagation_policy": "propagationPolicy"}
    given = json.loads(text or "{}")
    if not isinstance(given, dict) or not given.keys() <= names.keys():
        raise ValueError(f"write a JSON object with {' or '.join(names)}")
    return {names[key]: value for key, value in given.items()}
