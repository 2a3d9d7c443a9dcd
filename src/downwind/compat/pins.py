"""Which Airflow a project installs, as its requirements, Dockerfile or Compose file say."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from downwind.core.spec import Generation
from downwind.sdk.generation import Evidence

_FILES = ("requirements*.txt", "requirements/*.txt", "pyproject.toml", "Dockerfile*", "*compose*.y*ml")
_COMMENT = re.compile(r"(^|\s)#.*")
# A lower bound alone, as in `>=2.4`, allows both.
_PIN = r"""apache-airflow(\[[^]]*\])?\s*([=~]=|=\s*["'][\^~=]*)\s*{0}\.|apache/airflow:(slim-)?{0}\."""
_PINS: dict[Generation, re.Pattern[str]] = {
    2: re.compile(_PIN.format(2) + r"|astronomer/astro-runtime:([4-9]|1[0-3])\."),
    3: re.compile(_PIN.format(3) + r"|astrocrpublic\.azurecr\.io/runtime:3\."),
}


def pinned(dags_folder: Path) -> Evidence | None:
    """The nearest folder that pins one decides, unless it pins both."""
    for folder in _project(dags_folder):
        found = {pin.generation: pin for name in _FILES for file in sorted(folder.glob(name)) for pin in _pins(file)}
        if found:
            return found.popitem()[1] if len(found) == 1 else None
    return None


def _project(dags_folder: Path) -> list[Path]:
    """The folder and those above it, as far as the root of its repository or else only the first."""
    folders = [dags_folder, *dags_folder.parents]
    with suppress(OSError):
        for depth, folder in enumerate(folders):
            if (folder / ".git").exists():
                return folders[: max(depth + 1, 2)]
    return folders[:2]


def _pins(file: Path) -> list[Evidence]:
    try:
        text = _COMMENT.sub("", file.read_text("utf-8-sig", "replace"))
    except OSError:
        return []
    return [Evidence(number, f"{file} pins Airflow {number}") for number, pin in _PINS.items() if pin.search(text)]
