"""`python -m downwind.cli.surveyor SOCKET`: a worker that only parses the files that it is told to."""

from __future__ import annotations

import signal
import sys
from pathlib import Path

from downwind.core.messages import Hello, Parsed, Reparse
from downwind.settings import Settings
from downwind.worker.link import Link
from downwind.worker.loop import Loop
from downwind.worker.parents import Parents
from downwind.worker.parsing import Parse
from downwind.worker.processes import Processes
from downwind.worker.tags import Tags
from downwind.worker.work import Site


class Surveyor:
    def __init__(self, settings: Settings, address: Path) -> None:
        loop = Loop()
        loop.on_signal(signal.SIGTERM, loop.stop)
        loop.watch(sys.stdin.fileno(), loop.stop)  # It ends when the command does, even a killed one.
        processes = Processes(loop, Tags(address.with_suffix(".lock")))
        may_fork = sys.platform == "linux" and not settings.fresh_interpreters
        link = Link(loop, address, lambda: Hello("surveyor"), self._obey)
        self._site = Site(settings, loop, link, processes, Parents(processes, settings.import_timeout, may_fork))
        self._waiting: list[str] = []

    def run(self) -> None:
        try:
            self._site.link.connect()
            self._site.loop.run()
        finally:
            self._site.processes.kill_all()

    def _obey(self, order: Reparse) -> None:
        self._waiting = list(reversed(order.paths))
        for _ in range(max(self._site.settings.parsing_processes, 1)):
            self._start_next()

    def _start_next(self) -> None:
        if self._waiting:
            Parse(self._site, self._waiting.pop(), (), self._on_parsed).start()

    def _on_parsed(self, parse: Parse, parsed: Parsed) -> None:
        self._site.parents.footprints[parse.path] = parse.footprint
        self._site.link.request(parsed)
        self._start_next()


if __name__ == "__main__":
    Surveyor(Settings(), Path(sys.argv[1])).run()
