"""Hiding secrets in logs, rendered fields and errors."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from downwind.core.names import is_sensitive
from downwind.sdk import channel
from downwind.sdk.config import conf, settings
from downwind.settings import Settings

MASK = "***"
_SURROGATE = re.compile("[\ud800-\udfff]")  # Bytes that are not UTF-8, which cannot be sent, and a log shows so.
# Narrower than the sensitive names, which `secrets_backend` and `enable_proxy_fix` would pass for.
_SECRET_SETTING = re.compile(r"(password|secret|token|dsn|basic_auth|(secret|api|access|fernet)_key)$")
_ADDRESS_WITH_PASSWORD = re.compile(r"://[^/@\s]*:[^@\s]+@")


def should_hide_value_for_key(name: object) -> bool:
    current = settings()
    return isinstance(name, str) and current.hide_sensitive_fields and is_sensitive(name, current.sensitive_names)


def _spellings(secret: str) -> set[str]:
    """As it may turn up: in a URL, in JSON, in a `repr`, or a line at a time."""
    encoded = secret.encode(errors="replace")
    quoted = {quote(encoded), quote(encoded, safe=""), quote_plus(encoded)}
    lines = {line.strip() for line in secret.splitlines()}
    return {secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], *quoted, *lines}


class Masker:
    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._longest_first: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._longest_first)

    def add(self, secrets: Iterable[str]) -> None:
        """As in Airflow, a very short secret and the word `airflow` are left alone: they would blot out the log."""
        shortest = max(1, conf.getint("logging", "min_length_masked_secret"))
        for secret in secrets:
            if len(secret) >= shortest and secret.lower() != "airflow":
                self._secrets.update(spelling for spelling in _spellings(secret) if len(spelling) >= shortest)
        self._longest_first = sorted(self._secrets, key=len, reverse=True)

    def text(self, text: str, replacement: str = MASK) -> str:
        for secret in self._longest_first:
            text = text.replace(secret, replacement)
        return text

    def value(self, value: Any, name: object = None, replacement: str = MASK) -> Any:
        """A copy without known secrets, and without any text that is under a sensitive name."""
        return self._hide(value, should_hide_value_for_key(name), replacement)

    def _hide(self, value: Any, wholly: bool, replacement: str) -> Any:
        if isinstance(value, str):
            return replacement if wholly else self.text(value, replacement)
        if isinstance(value, dict):
            named = should_hide_value_for_key(value.get("name"))  # As Kubernetes spells an environment variable.
            return {
                self._hide(key, False, replacement): self._hide(
                    item, wholly or should_hide_value_for_key(key) or (named and key == "value"), replacement
                )
                for key, item in value.items()
            }
        if isinstance(value, list | tuple | set):
            items = [self._hide(item, wholly, replacement) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if isinstance(value, int | float) and str(value) in self._secrets:  # Native rendering makes numbers of text.
            return replacement
        return value


masker = Masker()
"""The secrets that this process has read."""


def _secrets_in(value: Any, name: object) -> Iterator[str]:
    if isinstance(value, str):
        if value and (not name or should_hide_value_for_key(name)):
            yield value
        if value.lstrip().startswith(("{", "[", '"')):  # Such as a key file, which will be parsed before it is used.
            with suppress(ValueError):
                yield from _secrets_in(json.loads(value), name)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _secrets_in(item, key)
    elif isinstance(value, Iterable):
        for item in value:
            yield from _secrets_in(item, name)


def secrets_of_setting(key: str, text: str) -> list[str]:
    if key.endswith("_kwargs") and text.lstrip().startswith("{"):
        return list(_secrets_in(text, "kwargs"))
    if "_kwarg__" in key:
        return list(_secrets_in(text, key.partition("_kwarg__")[2]))
    is_secret = _SECRET_SETTING.search(key) or _ADDRESS_WITH_PASSWORD.search(text)
    return [text] if is_secret and text.lower() not in ("", "true", "false") else []


@lru_cache(maxsize=1)
def secrets_of(given: Settings) -> tuple[str, ...]:
    """Those in the settings files and `AIRFLOW__` variables, which a task can print without asking for them."""
    sources = given.sources
    texts = ((key, found.text) for section, key in sources.names() if (found := sources.find(section, key)))
    return tuple(secret for key, text in texts for secret in secrets_of_setting(key, text))


def mask_secret(secret: Any, name: str | None = None) -> None:
    """Hide this from now on. With a name, or under a key of a dict, only if that name is a sensitive one."""
    if secrets := list(_secrets_in(secret, name)):
        masker.add(secrets)
        if channel.is_connected():
            channel.current().mask([_SURROGATE.sub("\ufffd", secret) for secret in secrets])


async def amask_secret(secret: Any, name: str | None = None) -> None:
    mask_secret(secret, name)


def redact(value: Any, name: str | None = None, max_depth: int | None = None, replacement: str = MASK) -> Any:
    """Secrets are hidden at any depth, whatever `max_depth` says."""
    return masker.value(value, name, replacement)
