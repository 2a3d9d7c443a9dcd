"""DAGs as Graphviz source."""

from __future__ import annotations

import argparse
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.actions import lookup
from downwind.cli import flags, home, output, survey
from downwind.core.assets import AssetLink, link_name, links
from downwind.core.errors import Unusable
from downwind.core.spec import DagSpec
from downwind.store import dags, specs

if TYPE_CHECKING:
    from downwind.cli.main import Commands

NO_IMGCAT = "Save the picture to a file, and show that."
_COLOURS = {"success": "palegreen", "failed": "salmon", "upstream_failed": "orange", "skipped": "pink"}


def register(verbs: Commands) -> None:
    one = flags.command(verbs, "show", show, "print a DAG's tasks as a Graphviz graph", "dag_id")
    every = flags.command(verbs, "show-dependencies", show_dependencies, "print how assets link DAGs, likewise")
    for parser in (one, every):
        parser.add_argument("-s", "--save", type=Path, metavar="FILE", help="a .dot file or, with Graphviz, a picture")
        flags.refuse(parser, NO_IMGCAT, "--imgcat")
        flags.one_folder(parser)


def show(arguments: argparse.Namespace) -> None:
    survey.refresh()
    with home.reading() as tx:
        spec = lookup.graph(tx, arguments.dag_id).spec
    deliver(of_dag(spec, {}), arguments.save)


def show_dependencies(arguments: argparse.Namespace) -> None:
    survey.refresh()
    with home.reading() as tx:
        latest = specs.latest(tx)
        live = [latest[dag.dag_id] for dag in dags.every(tx) if not dag.is_stale]
    lines = set()
    for spec in live:
        for link in links(spec.asset_condition) if spec.asset_condition else ():
            lines.add(f"{_asset(link)} -> {_quoted(spec.dag_id)}")
        lines.update(f"{_quoted(spec.dag_id)} -> {_asset(link)}" for task in spec.tasks for link in task.outlets)
    deliver(_digraph("dependencies", sorted(lines)), arguments.save)


def of_dag(spec: DagSpec, states: Mapping[str, str]) -> str:
    labels = {(up, down): f" [label={_quoted(text)}]" for up, down, text in spec.edge_labels}
    edges = (
        f"{_quoted(up)} -> {_quoted(task.task_id)}{labels.get((up, task.task_id), '')}"
        for task in spec.tasks
        for up in task.upstream
    )
    return _digraph(spec.dag_id, [*_nodes(spec, None, states), *edges])


def deliver(source: str, file: Path | None) -> None:
    if file is None:
        output.say(source)
        return
    try:
        if file.suffix in ("", ".dot", ".gv"):
            file.write_text(f"{source}\n", "utf-8")
        elif subprocess.run(["dot", f"-T{file.suffix[1:]}", f"-o{file.absolute()}"], input=source.encode()).returncode:
            raise Unusable(f"Graphviz could not make {file}.")
    except OSError as error:
        lacks_dot = error.filename == "dot"
        why = "Graphviz is not installed. Install it, or save a .dot file" if lacks_dot else error.strerror
        raise Unusable(f"{file} cannot be made: {why}.") from None
    output.say(f"File {file} saved")


def _nodes(spec: DagSpec, group_id: str | None, states: Mapping[str, str]) -> Iterator[str]:
    for task in spec.tasks:
        if task.group == group_id:
            colour = _COLOURS.get(states.get(task.task_id, ""))
            yield _quoted(task.task_id) + (f' [style="rounded,filled" fillcolor={colour}]' if colour else "")
    for group in spec.groups:
        if group.parent == group_id:
            yield f"subgraph {_quoted(f'cluster_{group.group_id}')} {{"
            yield f"  label={_quoted(group.label or group.group_id)}"
            yield from (f"  {line}" for line in _nodes(spec, group.group_id, states))
            yield "}"


def _digraph(name: str, lines: Iterable[str]) -> str:
    head = [f"digraph {_quoted(name)} {{", "rankdir=LR", "node [shape=box style=rounded]"]
    return "\n  ".join([*head, *lines]) + "\n}"


def _asset(link: AssetLink) -> str:
    return _quoted(f"asset:{link_name(link)}")


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
