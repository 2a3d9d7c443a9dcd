"""Which files in the DAGs folder are DAG files. It runs none of them."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from downwind.core.addresses import DEFAULT_BUNDLE, Address
from downwind.core.names import might_hold_dags
from downwind.sdk.ignore import IGNORE_FILE, Rule, is_ignored, read_rules
from downwind.sdk.stamps import Stamp, stamp
from downwind.settings import Settings


@dataclass
class Listing:
    """Paths are relative to the DAGs folder, except for `folders`."""

    files: dict[str, Stamp] = field(default_factory=dict)
    skipped: dict[str, Literal["ignored", "safe_mode"]] = field(default_factory=dict)
    others: dict[str, Stamp] = field(default_factory=dict)
    """The Python files that hold no DAG, which one that does may import."""
    folders: list[str] = field(default_factory=list)

    @classmethod
    def of_bundles(cls, listings: dict[str, Listing]) -> Listing:
        """All in one, with addresses for paths."""
        if listings.keys() == {DEFAULT_BUNDLE}:
            return listings[DEFAULT_BUNDLE]
        whole = cls()
        for name, part in listings.items():
            whole.files |= {str(Address(name, path)): value for path, value in part.files.items()}
            whole.skipped |= {str(Address(name, path)): why for path, why in part.skipped.items()}
            whole.others |= {str(Address(name, path)): value for path, value in part.others.items()}
            whole.folders += part.folders
        return whole


def ignore_syntax(settings: Settings) -> str:
    return settings.ignore_file_syntax or ("regexp" if settings.default_generation == 2 else "glob")


class Scanner:
    """Reads a file only when it has changed since the last scan."""

    def __init__(self, folder: Path, safe_mode: bool) -> None:
        self._folder = os.path.join(folder, "")
        self._safe_mode = safe_mode
        self._last = Listing()

    def scan(self, syntax: str) -> Listing:
        listing = Listing()
        seen: set[Stamp] = set()
        # Links wait until the real folders are done, so that a folder reached both ways goes by its own name.
        pending: list[tuple[str, tuple[Rule, ...]]] = [("", ())]
        for folder, rules in pending:
            self._walk(folder, rules, syntax, listing, seen, pending)
        self._last = listing
        return listing

    def _walk(
        self,
        folder: str,
        rules: tuple[Rule, ...],
        syntax: str,
        listing: Listing,
        seen: set[Stamp],
        links: list[tuple[str, tuple[Rule, ...]]],
    ) -> None:
        try:
            found = os.stat(self._folder + folder)
            entries = sorted(os.scandir(self._folder + folder), key=lambda entry: entry.name)
        except OSError:
            return
        if (found.st_dev, found.st_ino) in seen:
            return
        seen.add((found.st_dev, found.st_ino))
        listing.folders.append(self._folder + folder)
        if version := stamp(ignore_file := self._folder + folder + IGNORE_FILE):
            rules += read_rules(ignore_file, folder, syntax, version)
        for entry in filter(_is_candidate, entries):
            path, kind = folder + entry.name, _kind(entry)
            if kind and is_ignored(rules, path, kind != "file"):
                listing.skipped[path] = "ignored"
            elif kind == "file":
                self._sort(path, listing)
            elif kind == "link":
                links.append((path + "/", rules))
            elif kind == "folder":
                self._walk(path + "/", rules, syntax, listing, seen, links)

    def _sort(self, path: str, listing: Listing) -> None:
        version = stamp(self._folder + path)
        if self._last.files.get(path) == version:
            holds_dags = True
        elif self._last.others.get(path) == version:
            holds_dags = False
        else:
            holds_dags = not self._safe_mode or _may_hold_dags(self._folder + path)
        if holds_dags:
            listing.files[path] = version
        else:
            listing.others[path] = version
            listing.skipped[path] = "safe_mode"


def _is_candidate(entry: os.DirEntry[str]) -> bool:
    """A Kubernetes volume shows each file again under names that begin with two dots, and git-sync in `.worktrees`."""
    name = entry.name
    return not name.startswith("..") and name not in ("__pycache__", ".git", ".worktrees") and name.isprintable()


def _kind(entry: os.DirEntry[str]) -> Literal["file", "folder", "link"] | None:
    with suppress(OSError):
        if entry.is_dir():
            return "link" if entry.is_symlink() else "folder"
        if entry.name.endswith((".py", ".zip")) and entry.is_file():
            return "file"
    return None


def _may_hold_dags(file: str) -> bool:
    try:
        return any(map(might_hold_dags, _contents(file).values()))
    except OSError:
        return True  # Parsing it tells the user why it cannot be read.


def _contents(file: str) -> dict[str, bytes]:
    """A Python file, or each module at the top of a zip."""
    if not file.endswith(".zip"):
        return {"": Path(file).read_bytes()}
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if "/" not in name and name.endswith(".py")]
            return {name: archive.read(name) for name in names}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise OSError(str(error)) from None


def source_of(file: Path) -> str:
    """The code to show for a DAG file."""
    with suppress(OSError):
        parts = _contents(str(file))
        texts = (f"# {name}\n" * bool(name) + content.decode("utf-8-sig", "replace") for name, content in parts.items())
        return "\n".join(texts).replace("\0", "\ufffd")
    return ""
