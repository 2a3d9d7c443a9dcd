"""How a DAG file is named: `etl.py` in the DAGs folder, `sales://etl.py` in a bundle, `sales@COMMIT://etl.py`."""

from __future__ import annotations

from typing import NamedTuple

DEFAULT_BUNDLE = "dags-folder"
"""Airflow's name for the DAGs folder."""

SEPARATOR = "://"
"""No file's path has two slashes in a row."""


class Address(NamedTuple):
    bundle: str
    path: str = ""
    """Within the bundle. Without one, the bundle as a whole is meant."""
    commit: str | None = None

    @classmethod
    def of(cls, text: str) -> Address:
        origin, found, path = text.partition(SEPARATOR)
        if not found:
            return cls(DEFAULT_BUNDLE, text)
        bundle, _, commit = origin.partition("@")
        return cls(bundle, path, commit or None)

    def __str__(self) -> str:
        if self.commit:
            return f"{self.bundle}@{self.commit}{SEPARATOR}{self.path}"
        return self.path if self.path and self.bundle == DEFAULT_BUNDLE else f"{self.bundle}{SEPARATOR}{self.path}"


def at_commit(file: str, commit: str | None) -> str:
    return str(Address.of(file)._replace(commit=commit)) if commit else file
