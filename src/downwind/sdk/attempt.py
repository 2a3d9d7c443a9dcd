"""From a launch to its outcome: prepare the task, execute it, and read how it ended."""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from msgspec.structs import replace

from downwind.core.asks import PushXCom
from downwind.core.messages import Launch, Progress
from downwind.core.outcomes import Failed, Outcome, Rescheduled, Skipped, Succeeded
from downwind.core.records import Stored
from downwind.core.states import TaskState
from downwind.sdk import callbacks, channel, deferral, exceptions, interrupts, links, listeners, results
from downwind.sdk.calling import call
from downwind.sdk.context import Context, context_to_airflow_vars, set_current_context
from downwind.sdk.context_keys import adopt, missing_date
from downwind.sdk.dag_run import DagRun
from downwind.sdk.failures import error_of, shown_text
from downwind.sdk.log import task_log
from downwind.sdk.params import process_params
from downwind.sdk.rendered import rendered_fields
from downwind.sdk.states import TaskInstanceState
from downwind.sdk.task_instance import TaskInstance
from downwind.sdk.templates import environment
from downwind.sdk.timezone import convert_to_utc

_RESERVE = mmap.mmap(-1, 16 << 20, mmap.MAP_PRIVATE, mmap.PROT_READ)
"""Address space, never touched, that a task at its limit gives up so that it can still say what happened."""
_FINAL = (exceptions.AirflowFailException, exceptions.AirflowSensorTimeout)
_LONGEST_MAP_LABEL = 250


def rendered_task(ti: TaskInstance, context: Context) -> Any:
    """The operator that is to execute, with its params checked and its fields rendered. It becomes the context's."""
    task = ti.task.for_execution(context)
    adopt(context, task)
    task.params = context["params"] = process_params(task.dag, task, ti.dag_run.conf)
    task.render_template_fields(context)
    return task


class Attempt:
    def __init__(self, dag: Any, launch: Launch, instead: Callable[[Context], Any] | None = None) -> None:
        self._pid = os.getpid()
        began = launch.instance.start_date or datetime.now(UTC)
        here = {"hostname": os.uname().nodename, "pid": self._pid}
        record = replace(launch.instance, state=TaskState.RUNNING, start_date=began, end_date=None, **here)
        self.ti = TaskInstance.of(record, DagRun(launch.run, dag))
        self.context: Context | None = None
        self.error: BaseException | None = None
        self._launch = launch
        self._instead = instead
        self._generation = dag.generation
        self._is_prepared = False
        self._replaced_variables: dict[str, str | None] = {}

    def run(self) -> Outcome:
        """Whatever the task does, this returns."""
        try:
            context = self.context = self.ti.get_template_context()
            with set_current_context(context), interrupts.stoppable(self._kill):
                outcome = self._outcome(context)
        except BaseException as error:
            outcome = self._failed(error)
        if self.context is None or not self._is_prepared or isinstance(outcome, Rescheduled):
            return outcome
        with set_current_context(self.context):
            callbacks.guarded("Keeping the task's label and links", self._leave_notes, self.context, outcome)
        return outcome

    def restore_environment(self) -> None:
        for name, value in self._replaced_variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    def _outcome(self, context: Context) -> Outcome:
        try:
            if self._instead:
                return self._succeeded(self._instead(context), context)
            task = self._prepare(context)
            if getattr(task, "start_from_trigger", False) and not self.ti.next_method and task.start_trigger_args:
                return deferral.from_the_start(task)
            return self._succeeded(self._execute(task, context), context)
        except exceptions.DownstreamTasksSkipped as signal:
            self.ti.skip_tasks(task if isinstance(task, str) else task[0] for task in signal.tasks)
            return self._succeeded(None, context)
        except exceptions.AirflowSkipException as signal:
            task_log.info("Skipped. %s", signal)
            return Skipped(error_of(signal).message)
        except exceptions.AirflowRescheduleException as signal:
            task_log.info("Rescheduled for %s.", signal.reschedule_date)
            return Rescheduled(convert_to_utc(signal.reschedule_date), signal.watch)
        except exceptions.TaskDeferred as signal:
            return deferral.as_requested(signal)
        except exceptions.TaskAwaitingInput as signal:
            from downwind.sdk.human_input import parked

            return parked(signal, self.ti)

    def _prepare(self, context: Context) -> Any:
        task = rendered_task(self.ti, context)
        self._is_prepared = True
        self._tell(rendered_fields(task), context)
        variables = context_to_airflow_vars(context, in_env_var_format=True)
        self._replaced_variables = {name: os.environ.get(name) for name in variables}
        os.environ.update(variables)
        listeners.tell("on_task_instance_running", previous_state=TaskInstanceState.QUEUED, task_instance=self.ti)
        return task

    def _execute(self, task: Any, context: Context) -> Any:
        for hook in (task._pre_execute_hook, task.pre_execute):
            if hook:
                call(hook, context)
        callbacks.fire(task, "execute", context)
        result = self._work(task, context)
        for hook in (task._post_execute_hook, task.post_execute):
            if hook:
                call(hook, context, result)
        return result

    def _work(self, task: Any, context: Context) -> Any:
        waited = self.ti.record.deferral
        work = partial(task.resume_execution, **deferral.next_call(waited)) if waited else task.execute
        left = task.execution_timeout if self._launch.timeout is None else self._launch.timeout
        message = f"Timeout: the task outlasted its execution_timeout of {task.execution_timeout}."
        try:
            with nullcontext() if left is None else interrupts.time_limit(left.total_seconds(), message):
                result = call(work, context=context)
        except exceptions.AirflowTaskTimeout:
            self._kill()
            raise
        except MemoryError:
            _RESERVE.close()
            raise
        except SystemExit as exit:
            if exit.code or self._generation == 3:
                raise
            result = None
        finally:
            self._end_if_forked()
        return result

    def _end_if_forked(self) -> None:
        """A child of the task's own `os.fork` has come back out of the task. Only the parent may report."""
        if os.getpid() != self._pid:
            error = sys.exception()
            code = error.code if isinstance(error, SystemExit) else error
            sys.stdout.flush()
            os._exit(code if isinstance(code, int) else code is not None)

    def _kill(self) -> None:
        if self._is_prepared:
            callbacks.guarded("on_kill", self.ti.task.on_kill)

    def _succeeded(self, result: Any, context: Context) -> Succeeded:
        ti, task = self.ti, self.ti.task
        value = result if task.do_xcom_push else None
        if ti.map_index >= 0 and context.get("map_index_template"):
            self._label(context)  # A label that cannot be rendered even now fails the task.
        return Succeeded(
            length=results.mapping_length(value, ti.is_mapped) if self._launch.feeds_mapping else None,
            asset_updates=context["outlet_events"].updates(task.outlets),
            xcoms=results.encoded(results.outputs(value, task.multiple_outputs), ti),
            skips=tuple(dict.fromkeys(ti.skips)),
        )

    def _failed(self, error: BaseException) -> Failed:
        self.error = error
        record = error_of(error)
        task_log.error("Task failed with exception\n%s", record.traceback)
        if hint := missing_date(self.ti.dag_run, record):
            task_log.error(hint)
            record = replace(record, message=f"{record.message}. {hint}")
        gave_up = self._generation == 3 and type(error) is exceptions.AirflowTaskTerminated
        retryable = not (isinstance(error, _FINAL) or gave_up)
        if retryable and getattr(self.ti.task, "retry_policy", None) is not None:
            from downwind.sdk.retry_policy import judged

            return judged(error, record, self.ti, self.context)
        return Failed(record, retryable)

    # What is kept for display.

    def _label(self, context: Context) -> str | None:
        template = context.get("map_index_template")
        if template is None or self.ti.map_index < 0:
            return None
        label = environment(context["dag"]).from_string(template).render(context)
        return shown_text(label)[:_LONGEST_MAP_LABEL]

    def _tell(self, fields: dict[str, Any], context: Context) -> None:
        label = None
        with suppress(Exception):  # It may name what the task has yet to put in its context.
            label = self._label(context)
        if fields or label not in (None, self.ti.rendered_map_index):
            self.ti.take(replace(self.ti.record, rendered_map_index=label or self.ti.rendered_map_index))
            channel.current().tell(Progress(rendered_fields=fields or None, rendered_map_index=label))

    def _leave_notes(self, context: Context, outcome: Outcome) -> None:
        ti = self.ti
        self._tell(
            rendered_fields(ti.task) if getattr(ti.task, "overwrite_rtif_after_execution", False) else {}, context
        )
        if found := links.links_of(ti.task):
            # A link may be built from the return value, so that cannot wait to be committed with the success.
            self._push(outcome.xcoms if isinstance(outcome, Succeeded) else {})
            if isinstance(outcome, Succeeded):
                outcome.xcoms.clear()
            self._push(links.addresses(found, ti))

    def _push(self, xcoms: dict[str, Stored]) -> None:
        ti = self.ti
        for key, stored in xcoms.items():
            channel.ask(PushXCom(ti.dag_id, ti.run_id, ti.task_id, ti.map_index, key, stored))
