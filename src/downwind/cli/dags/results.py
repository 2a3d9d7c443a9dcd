"""`downwind dags results`."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import TYPE_CHECKING

from downwind.actions import explaining, xcoms
from downwind.cli import flags, home, naming, output, progress
from downwind.core import wire
from downwind.core.errors import Conflict
from downwind.core.states import RunState

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "results", results, "print what a run returned, as JSON", "dag_id", "run")
    flags.switch(parser, "-w --wait", "wait for the run to end")


def results(arguments: Namespace) -> int:
    with home.reading() as tx:
        record = naming.run(tx, arguments.dag_id, arguments.run_name)
    if record.end_date is None:
        if not arguments.wait:
            raise Conflict(f"The run {record.run_id!r} is still {record.state}. Add --wait to wait for it.")
        record = progress.follow(record)
    with home.reading() as tx:
        output.say(json.dumps(wire.decode(wire.encode(xcoms.results(tx, record)), object)))
        if record.state is RunState.FAILED:
            output.note(explaining.of_run(tx, record))
    return int(record.state is RunState.FAILED)
