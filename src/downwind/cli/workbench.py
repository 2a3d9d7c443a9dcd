"""A worker for the length of one command. It needs no scheduler, and leaves nothing behind."""

from __future__ import annotations

import os
import signal
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from downwind.core import wire
from downwind.core.errors import Refused
from downwind.core.messages import Parsed, Reply, Request
from downwind.settings import Settings
from downwind.worker.link import Requests
from downwind.worker.loop import Loop
from downwind.worker.parsing import Parse
from downwind.worker.protocol import DAGS_FOLDER, Tree
from downwind.worker.work import Site


class _DirectLink(Requests):
    """Stands in for the scheduler."""

    def __init__(self, answer: Callable[[Any], object]) -> None:
        super().__init__(self._answer_at_once)
        self._answer = answer

    def _answer_at_once(self, request: Request) -> None:
        try:
            reply = Reply(request.id, wire.raw(self._answer(request.body)))
        except Refused as error:
            reply = Reply.refusing(request.id, error)
        self.settle(reply)


@contextmanager
def workbench(settings: Settings, answer: Callable[[Any], object]) -> Iterator[Site]:
    """User code runs in processes of its own, without the database's address or the keys. `answer` gets its requests.

    `settings` must not read `os.environ` itself, which is changed meanwhile.
    """
    environment = settings.worker_environment() | {"PYTHONDONTWRITEBYTECODE": "1"}
    with tempfile.TemporaryDirectory(prefix="downwind-") as scratch, inherited(environment):
        site = Site.build(settings, Loop(), _DirectLink(answer), Path(scratch, "worker.lock"))
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a file that hangs does not outlive us.
        try:
            yield site
        finally:
            site.processes.kill_all()


def parse_all(
    site: Site,
    paths: Iterable[str],
    on_parsed: Callable[[Parse, Parsed], object],
    tree_of: Callable[[str], Tree] = lambda _: DAGS_FOLDER,
) -> None:
    """Parses a few at a time, and stops the site's loop after the last."""
    waiting = sorted(paths, reverse=True)
    unfinished = set(waiting)

    def start_next() -> None:
        if waiting:
            path = waiting.pop()
            Parse(site, path, (), finish, tree_of(path)).start()
        elif not unfinished:
            site.loop.stop()

    def finish(parse: Parse, parsed: Parsed) -> None:
        unfinished.remove(parse.key)
        site.parents.footprints[parse.path] = parse.footprint
        on_parsed(parse, parsed)
        start_next()

    for _ in range(max(site.settings.parsing_processes, 1)):
        start_next()


@contextmanager
def inherited(environment: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(environment)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
