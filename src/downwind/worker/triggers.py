"""Looks after the triggerer: the process in which all deferred tasks and asset watchers wait."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import partial
from time import monotonic

import msgspec
from msgspec.structs import replace

from downwind.core import wire
from downwind.core.addresses import Address
from downwind.core.exits import describe_exit
from downwind.core.messages import Reply, StartTrigger, StopTrigger, TriggerEnded
from downwind.core.outcomes import Failed, TriggerOutcome
from downwind.core.records import Error
from downwind.worker.logs import LogFile
from downwind.worker.loop import Watchdog
from downwind.worker.processes import Owner, Process
from downwind.worker.protocol import (
    DAGS_FOLDER,
    Beat,
    HostTriggers,
    Notice,
    Question,
    Tree,
    TriggerGone,
    TriggerLog,
    TriggerResult,
)
from downwind.worker.streams import Stream
from downwind.worker.work import Site

IDLE = 5
_STRIKES = 3
_FORGIVEN_AFTER = 600
_RESTART_DELAY = 0.1
_LONGEST_REST = 60
_SELF_CONTAINED = ("airflow.providers.standard.", "downwind.operators.clock.", "downwind.operators.external_task.")
"""Any other trigger may import from beside its DAG, as Kafka's does with its `apply_function`."""


@dataclass
class _Wait:
    order: StartTrigger
    tree: Tree = DAGS_FOLDER
    host: _Host | None = None
    has_ended: bool = False
    strikes: int = 0
    """The triggerers that lately died with it inside."""
    struck_at: float = 0
    failures: int = 0
    """Of a watcher, since its last event."""

    @property
    def address(self) -> Address:
        return Address.of((self.order.run and self.order.run.pinned_file) or self.order.path)


class Triggers:
    """A triggerer that dies is started again. If it dies again its triggers are split between two, and so on, until
    the one at fault is alone and can be failed without harm to the rest.
    """

    def __init__(self, site: Site) -> None:
        self.site = site
        self.waits: dict[str, _Wait] = {}
        self._main: dict[Tree, _Host] = {}

    def start(self, order: StartTrigger) -> None:
        if order.id not in self.waits:
            wait = self.waits[order.id] = _Wait(order)
            self._house(wait)

    def stop(self, order: StopTrigger) -> None:
        if (wait := self.waits.pop(order.id, None)) and wait.host:
            wait.host.stop(order)

    def report(self, wait: _Wait, outcome: TriggerOutcome, waiter: tuple[Stream, int] | None = None) -> None:
        order = wait.order
        wait.has_ended = order.instance is not None or isinstance(outcome, Failed)
        if not isinstance(outcome, Failed):
            wait.failures = 0

        def recorded(_: Reply) -> None:
            if order.instance is None and isinstance(outcome, Failed):
                self.site.loop.timer(self._revive, wait).start(min(2.0**wait.failures, _LONGEST_REST))
            elif wait.has_ended and self.waits.get(order.id) is wait:
                del self.waits[order.id]
            if waiter:
                waiter[0].send(Reply(waiter[1]))

        self.site.link.request(TriggerEnded(order.id, outcome, os.urandom(16).hex(), order.watched), then=recorded)

    def write_log(self, wait: _Wait, text: str, level: str | None = None) -> None:
        """The file is not kept open, as there may be thousands. A watcher has no task, so it uses our own output."""
        order = wait.order
        if order.run is None or order.instance is None:
            print(text.rstrip("\n"), flush=True)
            return
        log = LogFile.of_try(self.site.settings.logs_folder, order.run, order.instance)
        if level:
            log.note(level, text)
        else:
            log.write(text)
        log.close()

    def rescue(self, orphans: list[_Wait], cause: str) -> None:
        for wait in orphans:
            wait.host = None
            wait.strikes = 1 + (wait.strikes if monotonic() - wait.struck_at < _FORGIVEN_AFTER else 0)
            wait.struck_at = monotonic()
            self.write_log(wait, f"The triggerer {cause}.", "WARNING")
        if len(orphans) == 1 and orphans[0].strikes >= _STRIKES:
            self.report(orphans[0], Failed(Error("TriggerError", f"Each triggerer that ran this trigger {cause}.")))
        else:
            self.site.loop.timer(self._rehouse, orphans).start(_RESTART_DELAY)

    def _revive(self, failed: _Wait) -> None:
        """A watcher is needed for as long as its asset is, so one that fails is tried again, ever less often."""
        if self.waits.get(failed.order.id) is failed:
            wait = self.waits[failed.order.id] = _Wait(failed.order, failed.tree, failures=min(failed.failures + 1, 16))
            wait.strikes, wait.struck_at = failed.strikes, failed.struck_at
            self._rehouse([wait])

    def _rehouse(self, orphans: list[_Wait]) -> None:
        orphans = [wait for wait in orphans if self.waits.get(wait.order.id) is wait]
        suspects = [wait for wait in orphans if wait.strikes > 1]
        for half in filter(None, (suspects[::2], suspects[1::2])):
            host = _Host(self, half[0].tree)
            for wait in half:
                host.add(wait)
        for wait in orphans:
            if wait.host is None:
                self._house(wait)

    def _house(self, wait: _Wait) -> None:
        """A process holds one version of a module, so each tree has a triggerer of its own."""
        if wait.order.trigger.classpath.startswith(_SELF_CONTAINED):
            self._house_in(wait, DAGS_FOLDER)
        else:
            self.site.trees.provide(wait.address, partial(self._house_in, wait), self.site.relay)

    def _house_in(self, wait: _Wait, tree: Tree | Error) -> None:
        if self.waits.get(wait.order.id) is not wait:
            return
        if isinstance(tree, Error):
            self.write_log(wait, tree.message, "ERROR")
            self.report(wait, Failed(tree))
            return
        self._main = {each: host for each, host in self._main.items() if host.is_open}
        if tree not in self._main:
            self._main[tree] = _Host(self, tree)
        wait.tree = tree
        self._main[tree].add(wait)


class _Host(Owner):
    """One triggerer."""

    def __init__(self, triggers: Triggers, tree: Tree) -> None:
        site = triggers.site
        self.tree = tree
        self.is_open = True
        self._triggers = triggers
        self._waits: dict[str, _Wait] = {}
        self._patience = site.settings.triggerer_patience
        self._is_blocked = False
        self._idle = site.loop.timer(self._close)
        self._watchdog = Watchdog(site.loop, self._on_silence)
        self._process = site.parents.blank(self)
        self._process.send(HostTriggers(self._patience / 4, tree))
        self._watchdog.start(self._patience + max(site.settings.import_timeout, 0))

    def add(self, wait: _Wait) -> None:
        wait.host = self
        self._waits[wait.order.id] = wait
        self._idle.cancel()
        self._process.send(replace(wait.order, path=self.tree.file(wait.address.path)))

    def stop(self, order: StopTrigger) -> None:
        self._process.send(order)

    def on_output(self, text: str) -> None:
        print(text, end="", flush=True)

    def on_notice(self, notice: Notice, line: Stream) -> None:
        match notice:
            case Beat():
                self._watchdog.start(self._patience)
            case Question():
                self._triggers.site.relay(notice, line)
            case TriggerLog(trigger_id, text) if trigger_id in self._waits:
                self._triggers.write_log(self._waits[trigger_id], self._process.masker.text(text))
            case TriggerResult():
                self._on_result(notice, line)
            case TriggerGone(trigger_id):
                self._waits.pop(trigger_id, None)
                if not self._waits:
                    self._idle.start(IDLE)

    def on_exit(self, process: Process, code: int | None) -> None:
        self.is_open = False
        self._idle.cancel()
        self._watchdog.cancel()
        blocked = f"was blocked for {self._patience:g} seconds by code that does not await"
        orphans = [wait for wait in self._waits.values() if self._is_wanted(wait)]
        self._triggers.rescue(orphans, blocked if self._is_blocked else describe_exit(code))

    def _is_wanted(self, wait: _Wait) -> bool:
        return not wait.has_ended and self._triggers.waits.get(wait.order.id) is wait

    def _on_result(self, result: TriggerResult, line: Stream) -> None:
        wait = self._waits.get(result.trigger_id)
        # A watcher that is being stopped may already have taken its event from the source.
        if wait is None or not (self._is_wanted(wait) or wait.order.watched):
            line.send(Reply(result.id))
            return
        try:
            outcome = wire.decode(result.outcome, TriggerOutcome)
        except msgspec.ValidationError as error:
            outcome = Failed(Error("TypeError", f"The trigger's event has a value of the wrong type. {error}"))
        if isinstance(outcome, Failed):
            outcome = replace(outcome, error=self._process.mask(outcome.error))
        self._triggers.report(wait, outcome, (line, result.id))

    def _on_silence(self) -> None:
        self._is_blocked = True
        self._process.kill()

    def _close(self) -> None:
        self.is_open = False
        self._process.kill()
