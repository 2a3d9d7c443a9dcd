"""Gives each piece of work the folder that its code is in.

A plain folder is used where it is. A commit of a git bundle, or a folder that gets swapped, is first copied to a folder
of ours that never changes. Agents do the copying and the deleting, as either may take minutes.
"""

from __future__ import annotations

import fcntl
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from downwind.core import wire
from downwind.core.addresses import Address
from downwind.core.exits import describe_exit
from downwind.core.records import Error
from downwind.settings import Settings
from downwind.settings.bundles import GitBundle
from downwind.worker.parents import Parents
from downwind.worker.processes import Owner, Process, Processes
from downwind.worker.protocol import DAGS_FOLDER, CheckOut, CopyTree, Done, Notice, Prune, Question, Tree, TreeJob
from downwind.worker.streams import Stream
from downwind.worker.swaps import Swap, find_swap

_LIMIT = 600
_TRUSTED_FOR = 5
"""Seconds for which a plain folder is taken to stay plain, so that a launch need not look."""
_STARTS = 3

Then = Callable[[Tree | Error], object]
Ask = Callable[[Question, Stream], object]


class _Waiter(NamedTuple):
    then: Callable[[str | Error], object]
    ask: Ask | None = None


class Trees:
    def __init__(self, settings: Settings, processes: Processes, parents: Parents) -> None:
        self.newest: dict[str, Tree] = {}
        """By bundle, what is being parsed."""
        self._settings = settings
        self._processes = processes
        self._parents = parents
        self._plain: dict[str, tuple[float, Tree]] = {}
        self._locks: dict[str, int] = {}
        """By root. Workers may share the storage, and none deletes a copy that another has locked."""
        self._uncopied: set[Swap] = set()
        self._jobs: dict[TreeJob, _Fetch] = {}
        self._prune_timer = processes.loop.timer(self._prune)
        self._prune_wait = min(settings.bundle_cleanup_interval, _TRUSTED_FOR)

    def provide(self, address: Address, then: Then, ask: Ask, *, may_copy: bool = True) -> bool:
        """Returns whether `then` was called at once. `ask` passes on the request for a git Connection."""
        name = address.bundle
        if (plain := self._plain.get(name)) and monotonic() < plain[0] and not address.commit:
            then(plain[1])
            return True
        bundle = self._settings.dag_bundles.get(name)
        if bundle is None or isinstance(bundle, GitBundle) != bool(address.commit):
            what = f"This worker has no {'git' if address.commit else 'local'} bundle named {name!r}."
            then(Error("BundleError", f"{what} Give it the same [dag_processor] dag_bundle_config_list as the rest."))
            return True
        if address.commit:
            return self._provide_commit(name, address.commit, then, ask)
        return self._provide_folder(name, then, may_copy)

    def refresh(self, name: str, then: Then, ask: Ask) -> None:
        """Provide the commit that a git bundle's `tracking_ref` names now."""
        self._run(CheckOut(name), _Waiter(lambda result: then(self._checked_out(name, result)), ask))

    def in_place(self, file: str) -> Tree:
        """The folder itself of the local bundle that a file is in."""
        return self._tree_at(self._settings.local_bundles[Address.of(file).bundle])

    def _tree_at(self, folder: Path) -> Tree:
        return DAGS_FOLDER if folder == self._settings.dags_folder else Tree(str(folder))

    def _provide_commit(self, name: str, commit: str, then: Then, ask: Ask) -> bool:
        if is_at_hand := self._hold(self._root(name, commit)):
            then(self._checked_out(name, commit))
        else:
            self._run(CheckOut(name, commit), _Waiter(lambda result: then(self._checked_out(name, result)), ask))
        return is_at_hand

    def _checked_out(self, name: str, result: str | Error) -> Tree | Error:
        if isinstance(result, Error):
            return result
        bundle, root = self._settings.dag_bundles[name], self._root(name, result)
        assert isinstance(bundle, GitBundle)
        folder = Path(root, bundle.subdir or "")
        if not self._hold(root):
            return Error("BundleError", f"{root} was deleted as soon as it was checked out.")
        if not folder.is_dir():
            return Error("BundleError", f"The commit {result} of the bundle {name!r} has no subdir {bundle.subdir!r}.")
        return Tree(str(folder), root, commit=result)

    def _provide_folder(self, name: str, then: Then, may_copy: bool) -> bool:
        folder = self._settings.local_bundles[name]
        swap = find_swap(folder)
        if swap is None and folder.is_dir():
            self._plain[name] = monotonic() + _TRUSTED_FOR, self._tree_at(folder)
        if swap is None or swap in self._uncopied or not may_copy:
            then(self._tree_at(folder))
            return True
        root = self._root(name, f"copy-{swap.version}")
        if self._hold(root):
            then(Tree(str(Path(root, swap.subdir)), root, live=swap.live))
            return True

        def copied(result: str | Error) -> None:
            is_overtaken = find_swap(folder) != swap
            if not is_overtaken and swap not in self._uncopied and not self._hold(root):
                self._uncopied.add(swap)
                cause = result.message if isinstance(result, Error) else f"{root} cannot be opened."
                print(f"{folder} is used in place, so a swap may disturb its tasks. {cause}", file=sys.stderr)
            self._provide_folder(name, then, may_copy)

        self._run(CopyTree(str(folder), swap, root), _Waiter(copied))
        return False

    def _root(self, name: str, version: str) -> str:
        return os.path.join(self._settings.bundle_versions(name), version)

    def _hold(self, root: str) -> bool:
        """Whether the copy is there. If so, it is marked as used, and stays."""
        with suppress(OSError):
            if root not in self._locks:
                self._locks[root] = os.open(root, os.O_RDONLY)
                fcntl.flock(self._locks[root], fcntl.LOCK_SH | fcntl.LOCK_NB)
            os.utime(root)
            if self._settings.bundle_cleanup_interval > 0:
                self._prune_timer.start_within(self._prune_wait)
            return True
        if root in self._locks:
            os.close(self._locks.pop(root))
        return False

    def _prune(self) -> None:
        self._prune_wait = self._settings.bundle_cleanup_interval
        self._prune_timer.start(self._prune_wait)
        trees = (*self.newest.values(), *(process.owner.tree for process in self._processes.living.values()))
        for root in self._locks.keys() - {tree.root for tree in trees}:
            os.close(self._locks.pop(root))
            for file in [file for file in self._parents.footprints if file.startswith(root)]:
                del self._parents.footprints[file]
        self._run(Prune(), _Waiter(_complain))

    def _run(self, job: TreeJob, waiter: _Waiter) -> None:
        if job not in self._jobs:
            self._jobs[job] = _Fetch(self._parents, job, lambda: self._jobs.pop(job))
        self._jobs[job].waiters.append(waiter)


class _Fetch(Owner):
    """One job in an agent, for all who wait for it."""

    def __init__(self, parents: Parents, job: TreeJob, over: Callable[[], object]) -> None:
        self.waiters: list[_Waiter] = []
        self._parents = parents
        self._job = job
        self._over = over
        self._starts = 0
        self._deadline = parents.loop.timer(self._fail, f"took more than {_LIMIT} seconds")
        self._deadline.start(_LIMIT)
        self._start()

    def _start(self) -> None:
        self._starts += 1
        self._process = self._parents.blank(self)
        self._process.send(self._job)

    def on_notice(self, notice: Notice, line: Stream) -> None:
        if isinstance(notice, Question) and (ask := self.waiters[-1].ask):
            ask(notice, line)
        elif isinstance(notice, Done):
            self._finish(self._process.mask(notice.error) if notice.error else wire.decode(notice.result, str))

    def on_exit(self, process: Process, code: int | None) -> None:
        if code is None and self._starts < _STARTS:  # Its parent died first.
            self._start()
        else:
            self._fail(describe_exit(code))

    def _fail(self, how: str) -> None:
        self._finish(Error("BundleError", f"The process that gets the DAG files {how}. {self._process.output}".strip()))

    def _finish(self, result: str | Error) -> None:
        self._deadline.cancel()
        self._process.dismiss()
        self._process.kill()
        self._over()
        for waiter in self.waiters:
            waiter.then(result)


def _complain(result: str | Error) -> None:
    if isinstance(result, Error):
        print(f"Old copies of DAG files could not be deleted. {result}", file=sys.stderr)
