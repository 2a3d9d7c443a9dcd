"""Getting a file's warm processes ready for a run that is about to come due."""

from __future__ import annotations

from downwind.core.messages import Expect
from downwind.core.records import Error
from downwind.worker.parents import hour_of
from downwind.worker.processes import Owner, Process
from downwind.worker.protocol import Tree
from downwind.worker.work import DagWork, Site


def warm_up(site: Site, expect: Expect) -> None:
    """Not across the turn of an hour, which retires every warm parent."""
    if site.parents.may_fork and hour_of(expect.at.timestamp()) == hour_of():
        _Warmup(site, expect.path, expect.dag_id, None).start()


class _Warmup(DagWork):
    """It executes the file only where that is known to have no effects. Otherwise it imports the file's packages."""

    def start_in(self, tree: Tree | Error) -> None:
        known = None if isinstance(tree, Error) else self.site.parents.footprint(tree.file(self.address.path))
        if known and known.vouches():
            super().start_in(tree)
        elif known:
            self.site.parents.blank(Owner(), known.libraries).dismiss()

    def begin(self, process: Process) -> None:
        """Its parent forks a spare in the place of this one, and the run's first task gets that."""
        self.is_over = True
        process.dismiss()

    def fail(self, error: Error) -> None:
        """The task will meet the same fault, and report it."""
        self.is_over = True
