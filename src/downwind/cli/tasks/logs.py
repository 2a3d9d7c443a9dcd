"""`downwind tasks logs`."""

from __future__ import annotations

import re
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from downwind.actions import explaining, lookup, why
from downwind.actions.logs import find as find_log
from downwind.cli import flags, home, naming, output
from downwind.core.errors import NotFound, Unusable
from downwind.core.limits import LONGEST_LOG_LINE
from downwind.core.records import Instance, RunRecord
from downwind.core.states import FINISHED, LAUNCHED

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_POLL = 0.1
_LAST_LINES = 0.5
"""Seconds for what a task's callbacks print after its state is final."""
_DECORATION = re.compile(r"\x1b\[[0-9;]*m|\r(?=\n)")


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "logs", logs, "print a task's log", "dag_id", "task_id", "run?")
    parser.set_defaults(run_name=naming.LATEST)
    flags.add_map_index(parser)
    parser.add_argument("-n", "--try-number", type=flags.whole(1), metavar="N", help="(default: the latest)")
    flags.switch(parser, "-f --follow", "go on printing, through retries, until the task has ended")


def logs(arguments: Namespace) -> None:
    with home.reading() as tx:
        record = naming.run(tx, arguments.dag_id, arguments.run_name)
    log = _Log(record, arguments.task_id, arguments.map_index)
    instance = log.instance()
    first = arguments.try_number or max(instance.try_number, 1)
    if arguments.follow and instance.state not in FINISHED:
        instance = log.follow(first, only=arguments.try_number is not None)
    else:
        log.print_new(first, whole=True)
    if first > instance.try_number > 0:
        raise NotFound(f"The task has had {instance.try_number} of {first} tries, so there is no such log.")
    if not log.was_found:
        raise NotFound(f"There is no {log.path(first)}." if instance.try_number else f"There is no log. {log.why()}")


class _Log:
    def __init__(self, record: RunRecord, task_id: str, map_index: int) -> None:
        self._record, self._task_id, self._map_index = record, task_id, map_index
        self._printed: dict[int, int] = {}

    @property
    def was_found(self) -> bool:
        return bool(self._printed)

    def path(self, try_number: int) -> Path:
        record = self._record
        return find_log(home.database(), record.dag_id, record.run_id, self._task_id, self._map_index, try_number)

    def instance(self) -> Instance:
        with home.reading() as tx:
            self._record = lookup.run(tx, self._record.dag_id, self._record.run_id)
            return why.chosen(tx, self._record, self._task_id, self._map_index)[0]

    def why(self) -> str:
        with home.reading() as tx:
            return explaining.of_task(tx, self._record, self._task_id, self._map_index).sentence

    def follow(self, try_number: int, *, only: bool) -> Instance:
        """Returns the instance as it ended."""
        if (instance := self.instance()).state not in LAUNCHED:
            output.note(self.why())
        while instance.state not in FINISHED and not self._record.end_date:
            self.print_new(try_number)
            if instance.try_number > try_number and only:
                break
            if instance.try_number > try_number:
                try_number += 1
                output.note(f"Try {try_number}:")
            time.sleep(_POLL)
            instance = self.instance()
        time.sleep(_LAST_LINES)
        for remaining in [try_number] if only else range(try_number, instance.try_number + 1):
            self.print_new(remaining, whole=True)
        return instance

    def print_new(self, try_number: int, *, whole: bool = False) -> None:
        """Unless `whole`, a line that is still being written is left for the next time."""
        with suppress(FileNotFoundError), _opened(self.path(try_number)) as file:
            file.seek(self._printed.setdefault(try_number, 0))
            while line := file.readline(LONGEST_LOG_LINE):
                if not (whole or line.endswith(b"\n") or len(line) == LONGEST_LOG_LINE):
                    break
                self._printed[try_number] += len(line)
                text = _DECORATION.sub("", line.decode(errors="replace")).replace("\r", "\n")
                output.say(text.removesuffix("\n"))


def _opened(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except PermissionError:
        raise Unusable(f"{path} cannot be read by {home.user()}.") from None
