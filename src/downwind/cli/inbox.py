"""`downwind inbox`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

import msgspec

from downwind.actions import edits, human_input, lookup
from downwind.cli import flags, home, naming, output
from downwind.core.reasons import name_of
from downwind.core.states import TaskState
from downwind.store.listings.human_input import REQUESTS
from downwind.store.listings.paging import Wanted

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_TASK = ("dag_id", "run", "task_id")


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "inbox", "see and answer what tasks ask people")
    flags.command(verbs, "list", _list, "list the questions that wait, oldest first", "dag_id?", formats=True)
    flags.add_map_index(flags.command(verbs, "show", _show, "show a question and its answer", *_TASK, formats=True))

    parser = flags.command(verbs, "answer", _answer, "answer a question, so that its task goes on", *_TASK)
    parser.add_argument("options", nargs="+", metavar="OPTION")
    parser.add_argument("-p", "--params", type=flags.json_object, default={}, help="JSON, laid over the defaults")
    parser.add_argument("--as", dest="username", metavar="USER", help="who answers (default: your Unix user)")
    flags.add_map_index(parser)


def _list(arguments: Namespace) -> None:
    with home.reading() as tx:
        dag_id = arguments.dag_id and lookup.dag(tx, arguments.dag_id).dag_id
        found = REQUESTS.page(tx, Wanted({"dag_id": dag_id, "state": [TaskState.AWAITING_INPUT]}, ["created_at"]))
    rows = [
        {
            "dag_id": task.run.dag_id,
            "run_id": task.run.run_id,
            "task": name_of(task.instance),
            "subject": request.question.subject,
            "options": list(request.question.options),
            "times_out": task.instance.due_at,
        }
        for request, task in found.rows
    ]
    output.show(rows, arguments.output, empty="No task waits for an answer")


def _show(arguments: Namespace) -> None:
    with home.reading() as tx:
        run = naming.run(tx, arguments.dag_id, arguments.run_name)
        request = human_input.current(tx, run, edits.instance(tx, run, arguments.task_id, arguments.map_index))
    fields = msgspec.structs.asdict(request.question) | {"created_at": request.created_at, "answer": request.answer}
    output.show_one(msgspec.to_builtins(fields), arguments.output)


def _answer(arguments: Namespace) -> None:
    task_id, index, user = arguments.task_id, arguments.map_index, arguments.username or home.user()
    with home.database().write() as tx:
        run = naming.run(tx, arguments.dag_id, arguments.run_name)
        instance = edits.instance(tx, run, task_id, index)
        params = human_input.current(tx, run, instance).question.default_input | arguments.params
        human_input.respond(tx, run, task_id, index, user, arguments.options, params)
        ids = {"dag_id": run.dag_id, "run_id": run.run_id, "task_id": task_id}
        home.log_change(tx, "inbox_answer", **ids, chosen_options=arguments.options, answered_as=user)
    output.say(f"Answered {name_of(instance)} as {user}.")
