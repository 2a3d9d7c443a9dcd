"""`downwind connections`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from downwind.cli import flags, output, transfers
from downwind.core.errors import Invalid, NotFound

if TYPE_CHECKING:
    from downwind.cli.main import Commands
    from downwind.core.records import ConnectionRecord
    from downwind.sdk.connection import Connection

_PARTS = ("type", "host", "login", "password", "schema", "port")
_LAST_PORT = 65535


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "connections", "manage and test Connections")

    parser = flags.command(verbs, "list", _list, "list the Connections in the database", formats=True)
    parser.add_argument("--conn-id", help="list only this one")
    transfers.add_disclosure_options(parser)

    parser = flags.command(
        verbs, "get", _get, "show the Connection that a task would get, secrets included", "conn_id", formats=True
    )
    flags.tolerate(parser, "--color=")

    parser = flags.command(verbs, "add", _add, "add a Connection, from a URI, from JSON or from its parts", "conn_id")
    for name in ("uri", "json", *_PARTS, "extra", "description"):
        parser.add_argument(f"--conn-{name}", metavar=name.upper())

    flags.tolerate(flags.command(verbs, "delete", _delete, "delete a Connection", "conn_id"), "--color=")
    flags.command(verbs, "test", _test, "have a Connection's hook try to connect", "conn_id")
    for name in ("create-default-connections", "create-defaults"):
        flags.command(verbs, name, _create_defaults, "add the default Connections that need no address")

    parser = flags.command(verbs, "import", _import, "add all the Connections in a file, or none")
    parser.add_argument("file", help="JSON, or YAML or .env by its ending")
    flags.switch(parser, "--overwrite", "replace those that exist, instead of skipping them")

    parser = flags.command(verbs, "export", _export, "write all Connections to a file that only you can read")
    parser.add_argument("file", help="JSON, or YAML or .env by its ending; - is standard output")
    parser.add_argument("--file-format", "--format", choices=("json", "yaml", "env"))
    parser.add_argument("--serialization-format", type=str.lower, choices=("uri", "json"), help="of each line of .env")


def _list(arguments: argparse.Namespace) -> None:
    from downwind.actions import connections
    from downwind.cli import home

    found = [one for one in _every() if arguments.conn_id in (None, one.conn_id)]
    if arguments.hide_sensitive:
        found = [connections.shown(home.database().settings, one) for one in found]
    rows = [
        _row(one) if arguments.show_values else {"conn_id": one.conn_id, "conn_type": one.conn_type} for one in found
    ]
    output.show(rows, arguments.output)


def _get(arguments: argparse.Namespace) -> None:
    from downwind.cli import lookups

    found = lookups.connection(arguments.conn_id)
    if found is None:
        raise NotFound(f"There is no Connection {arguments.conn_id!r}.")
    output.show([_row(found)], arguments.output)


def _add(arguments: argparse.Namespace) -> None:
    from downwind.actions import connections
    from downwind.cli import home

    connection = _from_arguments(arguments)
    with home.changing("connections_add", conn_id=connection.conn_id) as tx:
        connections.create(tx, connection)
    output.say(f"Successfully added `conn_id`={connection.conn_id}")


def _delete(arguments: argparse.Namespace) -> None:
    from downwind.actions import connections
    from downwind.cli import home

    with home.changing("connections_delete", conn_id=arguments.conn_id) as tx:
        connections.delete(tx, arguments.conn_id)
    output.say(f"Successfully deleted connection with `conn_id`={arguments.conn_id}")


def _test(arguments: argparse.Namespace) -> int:
    from downwind.cli import lookups
    from downwind.core.errands import TestConnection

    works, message = lookups.ask(TestConnection(arguments.conn_id), tuple[bool, str], "The test")
    output.say("Connection success!" if works else f"Connection failed!\n{message}")
    return 0 if works else 1


def _create_defaults(_: argparse.Namespace) -> None:
    from downwind.actions import connections
    from downwind.cli import home

    with home.changing("connections_create_defaults") as tx:
        connections.create_defaults(tx)


def _import(arguments: argparse.Namespace) -> None:
    from downwind.actions import connections
    from downwind.cli import home
    from downwind.sdk.secret_files import connection_from
    from downwind.store.connections import ids

    found = transfers.read(arguments.file, lambda conn_id, entry: _record(lambda: connection_from(conn_id, entry)))
    with home.changing("connections_import", file=arguments.file) as tx:
        skipped = set() if arguments.overwrite else found.keys() & ids(tx)
        for conn_id in (conn_id for conn_id in found if conn_id not in skipped):
            with transfers.blaming(arguments.file, conn_id):
                connections.create(tx, found[conn_id], overwrite=True)
    for conn_id in found:
        kept = f"Skipped connection {conn_id}, which exists already. --overwrite replaces it."
        output.say(kept if conn_id in skipped else f"Imported connection {conn_id}")


def _export(arguments: argparse.Namespace) -> None:
    from msgspec.structs import asdict

    form = arguments.file_format or transfers.format_of(arguments.file) or "json"
    if arguments.serialization_format and form != "env":
        raise Invalid("--serialization-format is only for .env files. Add --file-format env, or leave it out.")
    entries: dict[str, Any] = {}
    for connection in _every():
        fields = asdict(connection)
        conn_id = fields.pop("conn_id")
        if form != "env":
            entries[conn_id] = fields
        else:
            entries[conn_id] = json.dumps(fields) if arguments.serialization_format == "json" else _uri(connection)
    transfers.write(arguments.file, entries, form, "Connection")


def _every() -> list[ConnectionRecord]:
    from downwind.cli import home
    from downwind.store import connections
    from downwind.store.listings.resources import ON_TRIAL

    with home.reading() as tx:
        kept = (conn_id for conn_id in connections.ids(tx) if not conn_id.startswith(ON_TRIAL))
        return [found for conn_id in kept if (found := connections.get(tx, conn_id))]


def _uri(connection: ConnectionRecord) -> str:
    from downwind.sdk.connection import Connection

    return Connection.from_record(connection).get_uri()


def _row(connection: ConnectionRecord) -> dict[str, object]:
    from msgspec.structs import asdict

    from downwind.actions.connections import is_json_object

    fields = asdict(connection)
    extra = fields.pop("extra") or "{}"
    return fields | {"extra_dejson": json.loads(extra) if is_json_object(extra) else extra, "get_uri": _uri(connection)}


def _from_arguments(arguments: argparse.Namespace) -> ConnectionRecord:
    from downwind.sdk.connection import Connection

    conn_id, uri, text = arguments.conn_id, arguments.conn_uri, arguments.conn_json
    parts = {name: value for name in _PARTS if (value := getattr(arguments, f"conn_{name}")) is not None}
    if [bool(uri), bool(text), bool(parts)].count(True) != 1:
        raise Invalid("Give one of --conn-uri, --conn-json, or --conn-type with the other parts.")
    if parts:
        text = json.dumps({"conn_type": parts.pop("type", None)} | parts)
    connection = _record(lambda: Connection.from_uri(uri, conn_id) if uri else Connection.from_json(text, conn_id))
    connection.extra = arguments.conn_extra or connection.extra
    connection.description = arguments.conn_description or connection.description
    return connection


def _record(parse: Callable[[], Connection]) -> ConnectionRecord:
    from downwind.sdk.exceptions import AirflowException

    try:
        connection = parse().to_record()
    except json.JSONDecodeError as error:
        raise Invalid(f"The Connection is not valid JSON: {error}.") from None
    except (AirflowException, ValueError) as error:
        raise Invalid(str(error)) from None
    except (TypeError, AttributeError):
        raise Invalid("A Connection is a URI, or an object of fields that are text, but for port and extra.") from None
    if not connection.conn_type:
        raise Invalid("A Connection needs a type: its conn_type, or the scheme of its URI, as in postgres://host.")
    for name in connection.__struct_fields__:
        if name != "port":
            transfers.check_text(f"The Connection's {name}", getattr(connection, name))
    if (connection.port or 0) > _LAST_PORT:
        raise Invalid(f"The Connection's port is {connection.port}. The last one is {_LAST_PORT}.")
    return connection
