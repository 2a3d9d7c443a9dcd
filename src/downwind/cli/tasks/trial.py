"""`downwind tasks test` and `render`: one task in this process, whatever it depends on."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from downwind.cli import flags, output
from downwind.core.errors import Invalid
from downwind.core.reasons import name_of
from downwind.core.states import TaskState

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_RULE = f"# {'-' * 58}"


def register(verbs: Commands) -> None:
    names = ("dag_id", "task_id", "run?")
    testing = flags.command(verbs, "test", test, "run one task here and now, and keep nothing", *names)
    rendering = flags.command(verbs, "render", render, "print a task's templated fields, filled in", *names)
    for parser in (testing, rendering):
        parser.add_argument("-t", "--task-params", type=flags.json_object, default={}, help="params, as JSON")
        parser.add_argument("--env-vars", type=flags.json_object, default={}, help="more environment, as JSON")
        flags.add_map_index(parser)
        flags.add_source(parser)
    flags.switch(testing, "-m --post-mortem", "open pdb where it fails")
    flags.switch(testing, "-n --dry-run", "only print its templated fields")


def test(arguments: Namespace) -> int:
    if arguments.dry_run:
        return render(arguments)
    from downwind.cli import solo

    _set_environment(arguments)
    with solo.staged(arguments) as alone:
        if arguments.post_mortem:
            alone.task.on_failure_callback = [_post_mortem, *(alone.task.on_failure_callback or ())]
        instance = alone.play()
    output.say(f"\n{name_of(instance)}: {instance.state}")
    return 0 if instance.state in (TaskState.SUCCESS, TaskState.SKIPPED) else 1


def render(arguments: Namespace) -> int:
    from downwind.cli import solo

    _set_environment(arguments)
    with solo.staged(arguments) as alone:
        fields = alone.render()
    for name, value in fields.items():
        output.say(f"{_RULE}\n# property: {name}\n{_RULE}\n{value}")
    if not fields:
        output.note(f"{arguments.task_id} has no templated field.")
    return 0


def _set_environment(arguments: Namespace) -> None:
    try:
        os.environ.update({"AIRFLOW_TEST_MODE": "True"} | {key: str(text) for key, text in arguments.env_vars.items()})
    except (ValueError, OSError) as error:
        raise Invalid(f"--env-vars cannot be set: {error}.") from None


def _post_mortem(context: Any) -> None:
    import pdb

    if trace := getattr(context.get("exception"), "__traceback__", None):
        pdb.post_mortem(trace)
