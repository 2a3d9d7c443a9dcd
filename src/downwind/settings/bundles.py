"""`[dag_processor] dag_bundle_config_list`: the folders and git repositories that DAGs come from."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

_Seconds = Annotated[float, Meta(ge=0)]


class _Entry(Struct, forbid_unknown_fields=True):
    name: str
    classpath: str
    kwargs: dict[str, Any] = {}
    team_name: None = None


class _Bundle(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    refresh_interval: _Seconds | None = None
    view_url_template: str | None = None


class LocalBundle(_Bundle, frozen=True):
    """It is watched, so its `refresh_interval` is never needed."""

    path: str | None = None


class GitBundle(_Bundle, frozen=True):
    tracking_ref: str
    subdir: str | None = None
    repo_url: str | None = None
    git_conn_id: str | None = None
    submodules: bool = False
    prune_dotgit_folder: bool = True
    sparse_dirs: list[str] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^-+\s:*^~][^\s:*^~]*", self.tracking_ref):
            raise ValueError("tracking_ref must be a branch, a tag or a commit")
        subdir = PurePosixPath(self.subdir or "")
        if subdir.is_absolute() or ".." in subdir.parts:
            raise ValueError("subdir must be a relative path inside the repository")
        if self.submodules or self.sparse_dirs or not self.prune_dotgit_folder:
            which = "submodules" if self.submodules else "sparse_dirs" if self.sparse_dirs else "prune_dotgit_folder"
            raise ValueError(f"{which} is not supported: a checkout has the commit's own files, all of them, no .git")


Bundle = LocalBundle | GitBundle

_LOCAL = "airflow.dag_processing.bundles.local.LocalDagBundle"
_GIT = "airflow.providers.git.bundles.git.GitDagBundle"
_KINDS: dict[str, type[Bundle]] = {_LOCAL: LocalBundle, _GIT: GitBundle}

ONE_FOLDER = f'[{{"name": "dags-folder", "classpath": "{_LOCAL}"}}]'


def bundles(text: str) -> dict[str, Bundle]:
    """No message quotes a value, as a `repo_url` may hold a token."""
    try:
        entries = msgspec.json.decode(text, type=list[_Entry])
    except msgspec.DecodeError as error:
        raise ValueError(f"write a JSON list of objects with a name, a classpath and kwargs ({error})") from None
    found: dict[str, Bundle] = {}
    for entry in entries:
        if not re.fullmatch(r"\w[\w.-]{0,99}", entry.name) or entry.name in found:
            raise ValueError(f"the name {entry.name!r} is used twice, or is not up to 100 letters, digits, -, _ and .")
        if entry.classpath not in _KINDS:
            raise ValueError(f"{entry.classpath} is not supported. Use {_LOCAL} or {_GIT}")
        try:
            found[entry.name] = msgspec.convert(entry.kwargs, _KINDS[entry.classpath])
        except msgspec.ValidationError as error:
            raise ValueError(f"the kwargs of the bundle {entry.name!r} cannot be used: {error}") from None
    return found
