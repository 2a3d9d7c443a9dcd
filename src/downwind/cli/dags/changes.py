"""Changing a DAG as a whole."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING

from downwind.actions import dags as actions
from downwind.actions import edits, lookup
from downwind.cli import flags, home, naming, output, survey

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    for name, about in (("pause", "start no more of a DAG's runs or tasks"), ("unpause", "let a paused DAG run")):
        parser = flags.command(verbs, name, partial(set_paused, name), about, "dag_id", formats=True)
        flags.switch(parser, "--treat-dag-id-as-regex", "every DAG whose id holds a match")
        flags.add_yes(parser)
        flags.one_folder(parser)
    flags.command(verbs, "confirm", confirm, "accept that an edit shifts a DAG's dates, and schedule it", "dag_id")
    flags.add_yes(flags.command(verbs, "delete", delete, "forget a DAG and all its runs; its file stays", "dag_id"))


def set_paused(verb: str, arguments: Namespace) -> None:
    survey.refresh()
    paused, by_regex = verb == "pause", arguments.treat_dag_id_as_regex
    with home.reading() as tx:
        chosen = [dag.dag_id for dag in naming.dags(tx, arguments.dag_id, by_regex) if dag.is_paused != paused]
    if chosen and by_regex and not arguments.yes:
        output.confirm(f"{', '.join(chosen)}\n{verb.title()} {output.counted(len(chosen), 'DAG')}?")
    for dag_id in chosen:
        with home.changing(f"dag_{verb}", dag_id=dag_id) as tx:
            actions.set_paused(tx, dag_id, paused)
    rows = [{"dag_id": dag_id, "is_paused": paused} for dag_id in chosen]
    output.show(rows, arguments.output, empty=f"No {'un' * paused}paused DAGs were found")


def confirm(arguments: Namespace) -> None:
    survey.refresh()
    with home.changing("dag_confirm", dag_id=arguments.dag_id) as tx:
        was_held = actions.confirm(tx, arguments.dag_id)
    output.say(f"{arguments.dag_id} {'is scheduled again, with its new dates' if was_held else 'was not on hold'}.")


def delete(arguments: Namespace) -> None:
    with home.reading() as tx:
        dag = lookup.dag(tx, arguments.dag_id)
    if not arguments.yes:
        output.confirm(f"Delete {dag.dag_id} with all its runs and XComs, for good?")
    with home.changing("dag_delete", dag_id=dag.dag_id) as tx:
        edits.delete_dag(tx, dag.dag_id)
    output.say(f"Deleted {dag.dag_id}." + f" It comes back as new while {dag.path} defines it." * dag.is_owned)
    survey.refresh(also=[dag.path])
