"""The loop of every agent: it carries out the supervisor's commands until one of them is its last."""

from __future__ import annotations

import faulthandler
import gc
import os
import sys
import traceback
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, NoReturn

from downwind.compat import finder
from downwind.core import wire
from downwind.core.errors import Invalid
from downwind.core.messages import NULL, Errand, Launch
from downwind.core.outcomes import Failed, Outcome
from downwind.core.records import Error
from downwind.sdk import channel as sdk_channel
from downwind.sdk import errands, loading, log, plugins, policies, runner
from downwind.sdk.config import settings
from downwind.sdk.describe import describe
from downwind.sdk.failures import error_of
from downwind.worker import protocol
from downwind.worker.agent import late_imports, lifecycle, origins, orphans, preloading, residue, signs, usage, warming
from downwind.worker.agent.channel import AgentChannel
from downwind.worker.agent.hot_pages import HotPages
from downwind.worker.agent.observer import Observer
from downwind.worker.protocol import Born, Described, Done, Finished, Load, Loaded, Preloaded
from downwind.worker.tracebacks import DUMP_SIGNAL, load_error

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG


def main(tag: int, file_limit: int) -> NoReturn:
    channel = lifecycle.start(tag, file_limit)
    channel.say(Born(os.getpid()))
    finder.install()
    log.configure()
    origins.distrust_cached_bytecode()
    warming.prepare_for_forks()
    loading.prepare_path(settings())
    sdk_channel.connect(channel)
    gc.freeze()
    gc.enable()
    try:
        Agent(channel).serve()
    except BaseException:
        traceback.print_exc()
        lifecycle.exit_as_a_script(1)


class Agent:
    def __init__(self, channel: AgentChannel) -> None:
        self._channel = channel
        self._common = frozenset(sys.modules)
        self._brood: lifecycle.Brood | None = None
        self._hot_pages: HotPages | None = None
        """Our parent's."""
        self._user: str | None = None
        self._may_share = False
        """Whether other tasks are forked from the same execution of the file."""
        self._path = ""
        self._dags: dict[str, DAG] = {}
        self._errors: list[str] = []

    def serve(self) -> NoReturn:
        while True:
            match self._next_command():
                case protocol.Fork(tag):
                    self._brood = self._brood or lifecycle.Brood(self._channel)
                    if self._brood.fork(tag):
                        self._hot_pages, self._brood = self._brood.hot_pages, None
                case Launch() as launch:
                    orphans.watch(self._channel.control)
                    self._run(launch)
                    self._exit()
                case Errand() as errand:
                    orphans.watch(self._channel.control)
                    self._say_last(self._perform(errand))
                case protocol.Describe():
                    self._say_last(self._describe())
                case Load() as load:
                    self._channel.say(self._load(load))
                case protocol.Preload(modules):
                    self._preload(modules)
                case protocol.Become(user):
                    self._user = user
                case protocol.Warm(dag_id) if dag_id in self._dags:
                    self._may_share = True
                    with suppress(Exception):  # The task that it concerns will meet the same fault, and report it.
                        runner.warm(self._dags[dag_id])
                case protocol.HostTriggers(beat, tree):
                    from downwind.worker.agent.triggerer import host_triggers

                    origins.enter(tree)
                    host_triggers(self._channel, beat)
                case protocol.CheckOut() | protocol.CopyTree() | protocol.Prune() as job:
                    from downwind.worker.agent import copies

                    orphans.watch(self._channel.control)
                    self._say_last(copies.perform(job))
                case None:
                    if self._brood:
                        self._brood.outlast_pauses()
                    os._exit(0)  # A parent's exit handlers are for its children to run.

    def _next_command(self) -> object:
        while not self._channel.commands:
            if self._brood:
                self._brood.tend()
            self._channel.receive_commands()
        return self._channel.commands.popleft()

    def _say_last(self, notice: object) -> NoReturn:
        lifecycle.flush()
        self._channel.say(notice)
        self._exit()

    def _exit(self) -> NoReturn:
        lifecycle.exit_as_a_script(last=self._hot_pages.learn if self._hot_pages else None)

    def _preload(self, modules: tuple[str, ...]) -> None:
        unfit = preloading.first_unfit(modules)
        self._channel.say(Preloaded(unfit))
        if unfit:
            os._exit(0)

    def _load(self, load: Load) -> Loaded:
        self._path, file, pid = load.path, settings().dags_folder / load.path, os.getpid()
        origins.enter(load.tree)
        origins.forget_users_folders()
        local_settings = settings().home / "config" / f"{policies.LOCAL_SETTINGS}.py"
        observer = Observer((file, local_settings), self._common) if load.observe else None
        context = loading.parsing_context(load.dag_id, load.task_id) if load.dag_id else nullcontext()
        faulthandler.register(DUMP_SIGNAL, 2, all_threads=False, chain=True)
        error = None
        try:
            if self._user:
                lifecycle.become(self._user)
            with context, residue.noting_generators(), observer.watching() if observer else nullcontext():
                plugins.load()
                loaded = loading.load_file(file) if load.path else loading.LoadedFile()
            self._dags, self._errors = loaded.dags, list(loaded.errors)
        except BaseException as exception:
            error = load_error(exception)
        _exit_unless(pid)
        faulthandler.unregister(DUMP_SIGNAL)
        lifecycle.flush()
        if observer and error:
            observer.note(signs.Impurity("raised an error"))
        lacks_dag = bool(load.path and load.dag_id) and load.dag_id not in self._dags
        return Loaded(error, observer.footprint() if observer else None, lacks_dag)

    def _describe(self) -> Described:
        specs = []
        for dag_id, dag in self._dags.items():
            try:
                specs.append(describe(dag))
            except Exception as error:
                self._errors.append(f"In the DAG {dag_id!r}:\n{load_error(error).traceback.rstrip()}")
        return Described(wire.raw(specs), tuple(self._errors))

    def _run(self, launch: Launch) -> None:
        dag, pid = self._dags.get(launch.run.dag_id), os.getpid()
        task = dag and dag.task_dict.get(launch.instance.task_id)
        has_errand, modules_before = False, len(sys.modules)

        def report(outcome: Outcome) -> Errand | None:
            nonlocal has_errand
            _exit_unless(pid)
            lifecycle.flush()
            with suppress(Exception):  # The task may have left its DAG in any state, and its result matters more.
                if self._may_share and (imported := late_imports.of(task, modules_before)):
                    self._channel.say(imported)
            waits = task is not None and bool(runner.events_of(task))
            finished = Finished(wire.raw(outcome), waits=waits, usage=usage.so_far())
            try:
                if not finished.waits:
                    self._channel.say(finished)
                    return None
                errand: Errand | None = wire.decode(self._channel.call(finished).value, Errand | None)
            except Invalid as refusal:  # It is too large or too deep to send.
                log.task_log.error("%s", refusal)
                return report(Failed(Error("ValueError", str(refusal))))
            has_errand = errand is not None
            return errand

        if dag is None:
            missing = self._missing(launch.run.dag_id)
            log.task_log.error("%s", missing)
            report(Failed(missing))
            return
        runner.run_task(dag, launch, report)
        if has_errand:
            self._say_last(Done(NULL))

    def _perform(self, errand: Errand) -> Done:
        if errand.path and errand.dag_id not in self._dags:
            return Done(NULL, self._missing(errand.dag_id))
        try:
            return Done(wire.raw(errands.perform(self._dags.get(errand.dag_id), errand.job)))
        except BaseException as exception:
            return Done(NULL, error_of(exception))

    def _missing(self, dag_id: str) -> Error:
        return Error("DagNotFound", "\n".join([f"{self._path} does not define the DAG {dag_id!r} now.", *self._errors]))


def _exit_unless(pid: int) -> None:
    """A process that user code forked has run on into ours. It must not speak for its parent."""
    if os.getpid() != pid:
        lifecycle.exit_as_a_script()
