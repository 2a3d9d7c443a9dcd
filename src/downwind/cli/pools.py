"""`downwind pools`."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from downwind.cli import flags, output, transfers
from downwind.core.errors import Invalid

if TYPE_CHECKING:
    from downwind.cli.main import Commands
    from downwind.core.records import PoolRecord

_EXAMPLE = '{"slots": 5, "description": "", "include_deferred": false}'


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "pools", "manage pools")
    flags.command(verbs, "list", _list, "list the pools", formats=True)

    getting = flags.command(verbs, "get", _get, "show one pool")
    setting = flags.command(verbs, "set", _set, "create or change a pool")
    for parser in (getting, setting, flags.command(verbs, "delete", _delete, "delete a pool")):
        parser.add_argument("pool", metavar="NAME")
        output.add_option(parser)
    setting.add_argument("slots", type=int, help="-1 is no limit")
    setting.add_argument("description", nargs="?")
    flags.switch(setting, "--include-deferred", "deferred tasks keep their slots")

    parser = flags.command(verbs, "import", _import, "create or change all the pools in a file, or none")
    parser.add_argument("file", help=f"JSON, or YAML by its ending, that gives each name an object like {_EXAMPLE}")

    parser = flags.command(verbs, "export", _export, "write all pools to a file")
    parser.add_argument("file", help="JSON, or YAML or .env by its ending; - is standard output")


def _list(arguments: argparse.Namespace) -> None:
    output.show([{"pool": pool.name} | _to_entry(pool) for pool in _every()], arguments.output)


def _get(arguments: argparse.Namespace) -> None:
    from downwind.actions import pools
    from downwind.cli import home

    with home.reading() as tx:
        pool = pools.get(tx, arguments.pool)
    output.show([{"pool": pool.name} | _to_entry(pool)], arguments.output)


def _set(arguments: argparse.Namespace) -> None:
    from downwind.actions import pools
    from downwind.cli import home

    fields = {name: getattr(arguments, name) for name in ("slots", "description", "include_deferred")}
    pool = _from_entry(arguments.pool, fields)
    with home.changing("pools_set", pool=pool.name, slots=pool.slots) as tx:
        pools.create(tx, pool, overwrite=True)
    output.say(f"Pool {pool.name} created")


def _delete(arguments: argparse.Namespace) -> None:
    from downwind.actions import pools
    from downwind.cli import home

    with home.changing("pools_delete", pool=arguments.pool) as tx:
        pools.delete(tx, arguments.pool)
    output.say(f"Pool {arguments.pool} deleted")


def _import(arguments: argparse.Namespace) -> None:
    from downwind.actions import pools
    from downwind.cli import home

    found = transfers.read(arguments.file, _from_entry)
    with home.changing("pools_import", file=arguments.file) as tx:
        for name, pool in found.items():
            with transfers.blaming(arguments.file, name):
                pools.create(tx, pool, overwrite=True)
    output.say(f"Uploaded {len(found)} pool(s)")


def _export(arguments: argparse.Namespace) -> None:
    import json

    form = transfers.format_of(arguments.file) or "json"
    entries = {pool.name: json.dumps(_to_entry(pool)) if form == "env" else _to_entry(pool) for pool in _every()}
    transfers.write(arguments.file, entries, form, "pool")


def _every() -> list[PoolRecord]:
    from downwind.cli import home
    from downwind.store import pools

    with home.reading() as tx:
        return pools.every(tx)


def _to_entry(pool: PoolRecord) -> dict[str, object]:
    return {"slots": pool.slots, "description": pool.description, "include_deferred": pool.include_deferred}


def _from_entry(name: str, entry: Any) -> PoolRecord:
    import msgspec

    from downwind.core.limits import LARGEST_COUNT
    from downwind.core.records import PoolRecord

    try:
        fields = msgspec.json.decode(entry, type=dict) if isinstance(entry, str) else msgspec.convert(entry, dict)
        if unknown := [key for key in fields if key not in PoolRecord.__struct_fields__[1:] and fields[key]]:
            raise Invalid(f"Downwind's pools have no {unknown[0]!r}. Write each as {_EXAMPLE}.")
        pool = msgspec.convert(fields | {"name": name}, PoolRecord, strict=False)
    except msgspec.DecodeError as error:
        raise Invalid(f"{error}. Write each pool as {_EXAMPLE}.") from None
    transfers.check_text("A pool's name or description", pool.name, pool.description)
    if pool.slots > LARGEST_COUNT:
        raise Invalid(f"A pool may have up to {LARGEST_COUNT} slots. -1 is no limit.")
    return pool
