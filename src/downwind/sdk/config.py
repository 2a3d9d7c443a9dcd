"""Settings as user code reads them: our typed table, and Airflow's `conf`."""

from __future__ import annotations

import json
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any

from downwind.sdk.config_defaults import DEFAULTS
from downwind.sdk.exceptions import AirflowConfigException
from downwind.sdk.importing import import_string
from downwind.settings import Settings
from downwind.settings.kinds import flag
from downwind.settings.sources import variable_name

_UNSET: Any = object()
_ROWS = {name: row for row in Settings.table() for name in row.names}
_WITHHELD = {(section, key + form) for section, key in Settings.secret_names() for form in ("", "_cmd", "_secret")}
# These may also be given as a command to run (`_cmd`), or as a name in the secrets backend (`_secret`).
_INDIRECT = {("smtp", "smtp_password"), ("secrets", "backend_kwargs"), ("workers", "secrets_backend_kwargs")}


@cache
def settings() -> Settings:
    return Settings()


def reset() -> None:
    settings.cache_clear()


def _given(section: str, key: str) -> str | None:
    sources = settings().sources
    if row := _ROWS.get((section, key)):
        found = row.find(sources)
    elif (section, key) in _INDIRECT:
        return _indirect(section, key)
    else:
        found = sources.find(section, key)
    return found.text if found else None


def _indirect(section: str, key: str) -> str | None:
    """What a command or the backend gives is known only here, so it is masked here."""
    from downwind.sdk.masking import mask_secret, secrets_of_setting
    from downwind.sdk.secrets import config_value

    sources = settings().sources
    found = sources.find(section, key, command=True)
    text = found.text if found else None
    if not text and section == "smtp" and (name := sources.find(section, f"{key}_secret")):
        text = config_value(name.text)
    mask_secret(secrets_of_setting(key, text or ""))
    return text


def _default(section: str, key: str) -> str | None:
    if key in DEFAULTS.get(section, ()):
        return DEFAULTS[section][key].replace("{home}", str(settings().home))
    if row := _ROWS.get((section, key)):
        if row is Settings.public_url:
            return settings().base_url
        if section == "scheduler" and not row.default:  # On in generation 2, and off in 3.
            return str(settings().default_generation == 2)
        return row.by_default(settings()).text
    from downwind.sdk.providers import config_default

    return config_default(section, key)


def _whole_number(text: str) -> int:
    number = float(text)
    if not number.is_integer():
        raise ValueError("write a whole number")
    return int(text) if text.strip().lstrip("-").isdecimal() else int(number)


class Configuration:
    """Airflow's `conf`. The database's address and the keys are never in it."""

    def __init__(self) -> None:
        self._set: dict[tuple[str, str], str] = {}

    def _text(self, section: str, key: str) -> str | None:
        name = (section.lower(), key.lower())
        if name in _WITHHELD:
            return None
        text = self._set[name] if name in self._set else _given(*name)
        return _default(*name) if text is None else text

    def get(self, section: str, key: str, fallback: Any = _UNSET, **parser_options: Any) -> Any:
        text = self._text(section, key)
        if text is not None:
            return text
        if fallback is not _UNSET:
            return fallback
        if (section.lower(), key.lower()) in _WITHHELD:
            raise AirflowConfigException(f"[{section}] {key} is never handed to user code. Use a Connection instead.")
        raise AirflowConfigException(
            f"section/key [{section}/{key}] not found in config. Set it there, or as {variable_name(section, key)}."
        )

    def _parsed(self, parse: Callable[[str], Any], section: str, key: str, fallback: Any) -> Any:
        text = self.get(section, key, fallback)
        if not isinstance(text, str):
            return text
        if not text.strip() and fallback is not _UNSET and not isinstance(fallback, str):
            return fallback
        try:
            return parse(text)
        except (ValueError, ImportError) as error:
            raise AirflowConfigException(f"[{section}] {key} cannot be used: {error}") from None

    def getboolean(self, section: str, key: str, fallback: Any = _UNSET, **parser_options: Any) -> Any:
        return self._parsed(flag, section, key, fallback)

    def getint(self, section: str, key: str, fallback: Any = _UNSET, **parser_options: Any) -> Any:
        return self._parsed(_whole_number, section, key, fallback)

    def getfloat(self, section: str, key: str, fallback: Any = _UNSET, **parser_options: Any) -> Any:
        return self._parsed(float, section, key, fallback)

    def getlist(self, section: str, key: str, delimiter: str = ",", fallback: Any = _UNSET) -> Any:
        def split(text: str) -> list[str]:
            return [item.strip() for item in text.split(delimiter) if item.strip()]

        return self._parsed(split, section, key, fallback)

    def getjson(self, section: str, key: str, fallback: Any = None, **parser_options: Any) -> Any:
        return self._parsed(json.loads, section, key, fallback)

    def getimport(self, section: str, key: str, fallback: Any = _UNSET, **parser_options: Any) -> Any:
        return self._parsed(lambda text: import_string(text) if text else None, section, key, fallback)

    def getenum(self, section: str, key: str, enum_class: type[Enum], fallback: Any = _UNSET) -> Any:
        def member(text: str) -> Enum:
            if text not in enum_class.__members__:
                raise ValueError(f"write one of {', '.join(enum_class.__members__)}")
            return enum_class[text]

        return self._parsed(member, section, key, fallback)

    def gettimedelta(self, section: str, key: str, fallback: Any = None) -> Any:
        from datetime import timedelta

        return self._parsed(lambda text: timedelta(seconds=_whole_number(text)), section, key, fallback)

    def get_mandatory_value(self, section: str, key: str, **options: Any) -> Any:
        value = self.get(section, key, **options)
        if value is None:
            raise ValueError(f"[{section}] {key} must be set.")
        return value

    def has_option(self, section: str, option: str, **parser_options: Any) -> bool:
        return self._text(section, option) is not None

    def _names(self) -> list[tuple[str, str]]:
        names = {*_ROWS, *self._set, *((section, key) for section, keys in DEFAULTS.items() for key in keys)}
        return sorted((names | settings().sources.names()) - _WITHHELD)

    def sections(self) -> list[str]:
        return list(dict.fromkeys(section for section, _ in self._names()))

    def has_section(self, section: str) -> bool:
        return section in self.sections()

    def options(self, section: str) -> list[str]:
        return [key for home, key in self._names() if home in (section, section.replace(".", "_"))]

    def items(self, section: str) -> list[tuple[str, str]]:
        return [(key, self.get(section, key, "")) for key in self.options(section)]

    def getsection(self, section: str) -> dict[str, Any] | None:
        """Numbers and booleans come converted, as in Airflow."""
        return {key: _guess_type(text) for key, text in self.items(section)} or None

    def as_dict(self, display_sensitive: bool = False, **display_options: Any) -> dict[str, dict[str, str]]:
        def shown(section: str, key: str, text: str) -> str:
            return "< hidden >" if (section, key) in _INDIRECT and not display_sensitive else text

        return {name: {key: shown(name, key, text) for key, text in self.items(name)} for name in self.sections()}

    def __getitem__(self, section: str) -> dict[str, str]:
        if not self.has_section(section):
            raise KeyError(section)
        return dict(self.items(section))

    def __contains__(self, section: str) -> bool:
        return self.has_section(section)

    def set(self, section: str, option: str, value: str) -> None:
        """Changes what `conf` answers in this process, and nothing else."""
        self._set[section.lower(), option.lower()] = value

    def add_section(self, section: str) -> None:
        """A section exists once it has an option."""

    def remove_option(self, section: str, option: str) -> None:
        self._set.pop((section.lower(), option.lower()), None)


def _guess_type(text: str) -> Any:
    for parse in (int, float, flag):
        try:
            return parse(text)
        except ValueError:
            continue
    return text


conf = Configuration()
