"""One parse of one DAG file, in a process of its own."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

import msgspec

from downwind.core import wire
from downwind.core.addresses import Address
from downwind.core.asks import GetConnection, GetVariable
from downwind.core.messages import Parsed
from downwind.core.records import Error
from downwind.core.spec import DagSpec
from downwind.sdk.discovery import source_of
from downwind.sdk.stamps import Stamp
from downwind.worker.footprint import Footprint
from downwind.worker.processes import Process
from downwind.worker.protocol import Describe, Described, Load, Loaded, Notice, Question, Tree
from downwind.worker.streams import Stream
from downwind.worker.tracebacks import full_text
from downwind.worker.work import Site, Work

_EXIT_LIMIT = 2


class Parse(Work):
    """Once it is over, it stays as the record of what the file depends on."""

    def __init__(
        self, site: Site, key: str, version: Stamp, done: Callable[[Parse, Parsed], object], tree: Tree
    ) -> None:
        """`key` is the file's address without a commit, by which the scheduler knows it."""
        super().__init__(site, tree.file(Address.of(key).path))
        self.key = key
        self.tree = tree
        self.version = version
        self.footprint = Footprint()
        self.variables: set[str] = set()
        self.connections: set[str] = set()
        self.has_failed = False
        self.began_at = self.ended_at = monotonic()
        self._done = done
        self._source = source_of(site.settings.dags_folder / self.path)
        self._preloaded = self._guess_libraries()

    def _guess_libraries(self) -> tuple[str, ...]:
        """What this file imported last time, or else what another did whose imports it seems to share."""
        footprints = self.site.parents.footprints
        if self.path in footprints:
            return footprints[self.path].libraries
        known = {footprint.libraries for footprint in footprints.values()}
        return max((each for each in known if all(name in self._source for name in each)), key=len, default=())

    def start(self) -> None:
        if not self.is_over:
            self.load(self.site.parents.blank(self, self._preloaded), Load(self.path, observe=True, tree=self.tree))

    def abandon(self) -> None:
        self.is_over = True
        if self.process:
            self.process.kill()

    def on_question(self, question: Question, line: Stream) -> None:
        match self.relay(question, line):
            case GetVariable(key):
                self.variables.add(key)
            case GetConnection(conn_id):
                self.connections.add(conn_id)

    def on_loaded(self, process: Process, loaded: Loaded) -> None:
        if loaded.footprint is None:
            self.fail(Error("ValueError", "The file's process spoke out of turn."))
        elif set(self._preloaded) <= set(loaded.footprint.libraries):
            self.footprint = loaded.footprint.compacted()
            super().on_loaded(process, loaded)
        else:  # The guess was wrong, and a package that was imported too early may have changed the result.
            process.dismiss()
            self._preloaded = ()
            self.start()

    def begin(self, process: Process) -> None:
        process.send(Describe())
        self.watch_load()

    def on_notice(self, notice: Notice, line: Stream) -> None:
        if isinstance(notice, Described):
            self._on_described(notice)
        else:
            super().on_notice(notice, line)

    def fail(self, error: Error) -> None:
        self._finish((), full_text(error))

    def _on_described(self, described: Described) -> None:
        """The DAGs are read here, for the scheduler would drop a connection that brought it unreadable ones."""
        try:
            dags = wire.decode(described.dags, tuple[DagSpec, ...])
        except msgspec.DecodeError as error:
            self.fail(Error("TypeError", f"A DAG has a value of the wrong type. {error}"))
        else:
            self._finish(dags, "\n\n".join(described.errors))

    def _finish(self, dags: tuple[DagSpec, ...], error: str) -> None:
        self.unwatch_load()
        process, source = self.process, self._source
        if self.is_over or process is None:
            return
        self.is_over, self.has_failed = True, bool(error)
        self.process, self._source = None, ""
        self.site.loop.timer(process.kill).start(_EXIT_LIMIT)
        self.ended_at = monotonic()
        seconds = self.ended_at - self.began_at
        self._done(self, Parsed(self.key, source, dags, process.masker.text(error) or None, seconds, self.tree.commit))
