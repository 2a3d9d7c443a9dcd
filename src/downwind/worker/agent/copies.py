"""Makes and deletes the copies of DAG files that tasks run from. A copy is either whole or not there."""

from __future__ import annotations

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from downwind.core import wire
from downwind.core.errors import Unusable
from downwind.core.messages import NULL
from downwind.core.records import Error
from downwind.sdk.config import settings
from downwind.sdk.failures import error_of
from downwind.settings.disks import sync
from downwind.settings.private import make_folder
from downwind.worker.agent.git import Repository
from downwind.worker.protocol import CheckOut, CopyTree, Done, TreeJob
from downwind.worker.swaps import find_swap

_DRAFT = "draft"


def perform(job: TreeJob) -> Done:
    try:
        if isinstance(job, CheckOut):
            return Done(wire.raw(_check_out(job.bundle, job.commit)))
        if isinstance(job, CopyTree):
            _copy(job)
        else:
            for name in settings().dag_bundles:
                _prune(settings().bundle_versions(name))
        return Done(wire.raw(""))
    except Exception as error:
        cause = str(error) if isinstance(error, Unusable) else str(error_of(error))
        which = f"The git bundle {job.bundle!r} cannot be fetched. " if isinstance(job, CheckOut) else ""
        return Done(NULL, Error("BundleError", which + cause))


def _check_out(name: str, wanted: str | None) -> str:
    versions = settings().bundle_versions(name)
    with _drafting(versions) as draft:
        repository = Repository(versions.with_name("repository.git"), name)
        commit = repository.find(wanted)
        if not (versions / commit).exists():
            repository.export(commit, draft)
            _publish(draft, versions / commit)
    return commit


def _copy(job: CopyTree) -> None:
    root = Path(job.root)
    with _drafting(root.parent) as draft:
        if not root.exists():
            shutil.copytree(job.swap.target, draft, symlinks=True, ignore=shutil.ignore_patterns(".git", "__pycache__"))
            if find_swap(Path(job.folder)) == job.swap:  # The old tree is deleted only after the link has moved.
                _publish(draft, root)


def _prune(versions: Path) -> None:
    if not versions.is_dir():
        return
    with _drafting(versions) as draft:
        newest_first = sorted(((root.stat().st_mtime, root) for root in versions.iterdir()), reverse=True)
        for used_at, root in newest_first[settings().bundle_min_versions :]:
            if time.time() - used_at > settings().bundle_max_idle:
                with suppress(BlockingIOError), _locked(root, fcntl.LOCK_NB):
                    root.rename(draft)
                    shutil.rmtree(draft)


@contextmanager
def _drafting(versions: Path) -> Iterator[Path]:
    """The sole right to change a bundle's storage, and a free path in it."""
    if versions.is_relative_to(settings().state_folder):
        make_folder(settings().state_folder)
    versions.mkdir(parents=True, exist_ok=True)
    with _locked(versions):
        draft = versions.with_name(_DRAFT)
        shutil.rmtree(draft, ignore_errors=True)
        yield draft
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)


def _publish(draft: Path, root: Path) -> None:
    """Synced first, or a power cut could leave empty files that pass for the real ones for good."""
    for path in draft.rglob("*"):
        if not path.is_symlink():
            sync(path)
    draft.rename(root)
