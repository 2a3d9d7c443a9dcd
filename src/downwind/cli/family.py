"""Child processes that are kept alive, and that do not outlive their parent."""

from __future__ import annotations

import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn, Self, TypeVar

from downwind.cli.outages import refusing_outages
from downwind.core.errors import Refused, Unusable
from downwind.core.exits import Backoff, describe_exit
from downwind.worker import kinship, output

log = logging.getLogger(__name__)

T = TypeVar("T")

_STOP = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_HEEDED = _STOP | {signal.SIGCHLD, signal.SIGALRM}


@dataclass
class _Child:
    name: str
    work: Callable[[], None]
    pid: int | None = None
    started_at: float = 0
    backoff: Backoff = field(default_factory=Backoff)
    restart_at: float = 0


class Family:
    def __init__(self, private: Collection[int] = ()) -> None:
        """`private` descriptors are closed in each child."""
        self._private = private
        self._children: dict[str, _Child] = {}
        # A signal that was set to be ignored, as SIGHUP is under nohup, stays so.
        self._heeded = {number for number in _HEEDED if signal.getsignal(number) is not signal.SIG_IGN} | {
            signal.SIGTERM
        }

    def __enter__(self) -> Self:
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._heeded.add(signal.SIGCHLD)
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, self._heeded)
        return self

    def __exit__(self, *_: object) -> None:
        for name in self._children:
            self.stop(name, again=signal.SIGKILL)

    def start(self, name: str, work: Callable[[], None]) -> None:
        self._begin(self._children.setdefault(name, _Child(name, work)))

    def start_sharing(self, load: Callable[[], T], works: Mapping[str, Callable[[T], None]]) -> None:
        """Start children that share the memory of one `load`. If that is refused, so is this.

        Loaded here, each page that all of them wrote to would be kept a further time, for us. So on Linux a go-between
        loads, forks them and leaves them to us. A child that is started again then loads for itself.
        """
        if sys.platform != "linux":
            loaded = load()
            for name, work in works.items():
                self.start(name, partial(work, loaded))
            return

        def alone(work: Callable[[T], None]) -> None:
            work(load())

        parent, (news, teller) = os.getpid(), os.pipe()
        kinship.adopt_orphans()
        if (go_between := _fork()) == 0:
            os.close(news)
            self._go_between(load, works, parent, teller)
        os.close(teller)
        with open(news) as file:
            said = file.read()
        failed = os.waitpid(go_between, 0)[1]
        kinship.adopt_orphans(False)
        if failed:
            raise Unusable(said or f"The {' and the '.join(works)} could not be started.")
        for (name, work), pid in zip(works.items(), said.split(), strict=True):
            self._children[name] = _Child(name, partial(alone, work), int(pid), time.monotonic())

    def _go_between(
        self, load: Callable[[], T], works: Mapping[str, Callable[[T], None]], parent: int, teller: int
    ) -> NoReturn:
        """Tells the children's pids, or else why there are none."""
        code, me, pids = 1, os.getpid(), []
        try:
            die_with_parent()
            loaded = load()
            for name, work in works.items():
                if (pid := _fork()) == 0:
                    os.close(teller)
                    while os.getppid() == me:
                        time.sleep(0.001)
                    self._live(_Child(name, partial(work, loaded)), parent)
                pids.append(str(pid))
            os.write(teller, " ".join(pids).encode())
            code = 0
        except Refused as refusal:
            os.write(teller, str(refusal).encode(errors="replace"))
        except Exception:
            log.exception("Loading failed.")
        finally:
            os._exit(code)

    def keep_alive(self) -> None:
        """Restart any child that dies, until we are told to stop."""
        while signal.sigwait(self._heeded) not in _STOP:
            now = time.monotonic()
            for child, code in self._reap():
                child.restart_at = now + child.backoff.pause_after(now - child.started_at, code)
                log.warning("The %s %s. Starting it again.", child.name, describe_exit(code))
            for child in self._children.values():
                if child.pid is None and child.restart_at <= now:
                    self._begin(child)
            waits = [child.restart_at - now for child in self._children.values() if child.pid is None]
            signal.setitimer(signal.ITIMER_REAL, min(waits, default=0))

    def stop(self, name: str, *, again: signal.Signals) -> None:
        """Ask a child to stop and wait for it. If we are told to stop meanwhile it is sent `again`, then SIGKILL."""
        child = self._children[name]
        if child.pid:
            os.kill(child.pid, signal.SIGTERM)
        while child.pid:
            self._reap()
            if child.pid and signal.sigwait(self._heeded) in _STOP:
                log.info("Killing the %s." if again is signal.SIGKILL else "Stopping now. The %s ends its tasks.", name)
                os.kill(child.pid, again)
                again = signal.SIGKILL

    def _reap(self) -> list[tuple[_Child, int]]:
        """Those of ours that have ended, and how. Orphans that fell to us are reaped too."""
        ours, ended = {child.pid: child for child in self._children.values()}, []
        for pid, code in kinship.reap():
            if child := ours.get(pid):
                child.pid = None
                ended.append((child, code))
        return ended

    def _begin(self, child: _Child) -> None:
        parent, child.started_at = os.getpid(), time.monotonic()
        try:
            child.pid = _fork()
        except OSError as error:
            log.error("The %s cannot be started: %s. Trying again.", child.name, error.strerror)
            child.restart_at = child.started_at + 1
            signal.setitimer(signal.ITIMER_REAL, 1)
        if child.pid == 0:
            self._live(child, parent)

    def _live(self, child: _Child, parent: int) -> NoReturn:
        code = 1
        try:
            os.setpgid(0, 0)  # Ctrl-C must reach the parent alone, which stops its children in order.
            _stop_with(parent)
            for descriptor in self._private:
                os.close(descriptor)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)
            output.never_fail()
            with refusing_outages():
                child.work()
            code = 0
        except Refused as refusal:
            log.error("%s", refusal)
        except Exception:
            log.exception("The %s failed.", child.name)
        finally:
            sys.stdout.flush()
            os._exit(code)


def _fork() -> int:
    sys.stdout.flush()
    return os.fork()


def die_with_parent() -> None:
    """At once, where a child would otherwise be asked to stop."""
    kinship.on_parents_death(signal.SIGKILL)


def _stop_with(parent: int) -> None:
    kinship.on_parents_death(signal.SIGTERM)
    if os.getppid() != parent:
        os._exit(0)
