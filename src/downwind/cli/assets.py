"""`downwind assets`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from downwind.actions.assets import producer
from downwind.actions.runs import Trigger
from downwind.cli import flags, home, output, survey
from downwind.cli.dags.runs import start
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.reasons import suggestion
from downwind.core.states import RunType
from downwind.store.database import Transaction
from downwind.store.listings import assets
from downwind.store.listings.assets import Alias, AssetRow

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "assets", "list assets, and run what makes them")
    listing = flags.command(verbs, "list", list_assets, "list the assets", formats=True)
    flags.add_columns(listing, "name,uri,group,extra")
    one = flags.command(verbs, "details", details, "show what makes an asset, and what waits for it", formats=True)
    making = flags.command(verbs, "materialize", materialize, "trigger the DAG that makes an asset", formats=True)
    for parser in (listing, one):
        flags.switch(parser, "--alias", "aliases instead of assets")
    for parser in (one, making):
        parser.add_argument("--name")
        parser.add_argument("--uri")
    flags.switch(making, "-w --wait", "show the run's progress until it ends, and exit with 1 if it fails")


def list_assets(arguments: Namespace) -> None:
    survey.refresh()
    with home.reading() as tx:
        found: list[Alias | AssetRow] = [*(assets.ALIASES if arguments.alias else assets.ASSETS).every(tx)]
    columns = [name for name in arguments.columns if not (arguments.alias and name in ("uri", "extra"))]
    rows = [output.pick(one._asdict(), columns) for one in sorted(found, key=lambda one: one.name)]
    output.show(rows, arguments.output)


def details(arguments: Namespace) -> None:
    survey.refresh()
    with home.reading() as tx:
        facts = _alias(tx, arguments)._asdict() if arguments.alias else _facts(tx, _asset(tx, arguments))
    output.show_one(facts, arguments.output)


def materialize(arguments: Namespace) -> int:
    survey.refresh()
    with home.reading() as tx:
        dag_id = producer(tx, _asset(tx, arguments).id)
    wanted = Trigger(dag_id=dag_id, triggered_by="cli", run_type=RunType.ASSET_MATERIALIZATION)
    return start(wanted, arguments.output, wait=arguments.wait)


def _asset(tx: Transaction, arguments: Namespace) -> AssetRow:
    name, uri = arguments.name, arguments.uri
    if not (name or uri):
        raise Invalid("Name the asset with --name or --uri.")
    every = assets.ASSETS.every(tx)
    found = [asset for asset in every if name in (None, asset.name) and uri in (None, asset.uri)]
    if len(found) > 1:
        raise Conflict(f"{len(found)} assets go by {name or uri!r}. Give both --name and --uri.")
    if not found:
        hint = suggestion(name or uri, (asset.name if name else asset.uri for asset in every))
        raise NotFound(f"There is no asset {' at '.join(repr(text) for text in (name, uri) if text)}.{hint}")
    return found[0]


def _alias(tx: Transaction, arguments: Namespace) -> Alias:
    if arguments.uri or not arguments.name:
        raise Invalid("An alias has no URI. Name it with --name alone.")
    if found := assets.ALIASES.first(tx, names=[arguments.name]):
        return found
    raise NotFound(f"There is no alias {arguments.name!r}. See `downwind assets list --alias`.")


def _facts(tx: Transaction, asset: AssetRow) -> dict[str, object]:
    uses, last = assets.uses(tx, [asset.id])[asset.id], assets.last_events(tx, [asset.id]).get(asset.id)
    return asset._asdict() | {
        "scheduled_dags": [use.dag_id for use in uses if use.role == "schedule"],
        "producing_tasks": [f"{use.dag_id}.{use.task_id}" for use in uses if use.role == "outlet"],
        "consuming_tasks": [f"{use.dag_id}.{use.task_id}" for use in uses if use.role == "inlet"],
        "aliases": sorted(assets.alias_names(tx, [asset.id])[asset.id]),
        "last_asset_event": last and last[1],
    }
