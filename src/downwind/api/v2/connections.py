"""Connections."""

from __future__ import annotations

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict

from downwind.actions import connections
from downwind.actions.access import Can
from downwind.api.bulk import Bulk, BulkBody, BulkResponse
from downwind.api.calls import Call
from downwind.api.inputs import Body, Int, Mask, Team, Text
from downwind.api.routing import Routes
from downwind.core.errors import Invalid
from downwind.core.records import ConnectionRecord
from downwind.store.connections import decrypted
from downwind.store.listings.paging import Wanted
from downwind.store.listings.resources import CONNECTIONS

routes = Routes("Connection")

_ONE = "/connections/{connection_id}"
_Optional = Text | UnsetType | None


class ConnectionBody(Body):
    connection_id: Annotated[str, Meta(pattern=r"^[\w.-]+$", max_length=200)]
    conn_type: Text
    description: _Optional = UNSET
    host: _Optional = UNSET
    login: _Optional = UNSET
    schema: _Optional = UNSET
    port: Int | UnsetType | None = UNSET
    password: _Optional = UNSET
    extra: _Optional = UNSET
    team_name: Team | None = None

    def __post_init__(self) -> None:
        if self.extra == "":
            self.extra = "{}"
        if self.extra and not connections.is_json_object(self.extra):
            raise ValueError('extra must be a JSON object, as text, such as "{\\"key\\": \\"value\\"}"')

    def fields(self, update_mask: Mask = None) -> dict[str, Any]:
        given = self.given(update_mask)
        return {name: given[name] for name in ConnectionRecord.__struct_fields__ if name in given}

    def record(self) -> ConnectionRecord:
        return ConnectionRecord(conn_id=self.connection_id, **self.fields())


class ConnectionResponse(Struct, kw_only=True):
    connection_id: str
    conn_type: str
    description: str | None
    host: str | None
    login: str | None
    schema: str | None
    port: int | None
    password: str | None
    extra: str | None
    team_name: str | None = None


class ConnectionCollectionResponse(Struct):
    connections: list[ConnectionResponse]
    total_entries: int


def _shown(call: Call, connection: ConnectionRecord) -> ConnectionResponse:
    fields = asdict(connections.shown(call.settings, connection))
    return ConnectionResponse(connection_id=fields.pop("conn_id"), **fields)


@routes.get("/connections", Can.READ_CONNECTIONS, listing=CONNECTIONS)
def get_connections(call: Call, wanted: Wanted) -> ConnectionCollectionResponse:
    page = CONNECTIONS.page(call.tx, wanted)
    return ConnectionCollectionResponse([_shown(call, decrypted(call.tx, row)) for row in page.rows], page.total)


@routes.get(_ONE, Can.READ_CONNECTIONS)
def get_connection(call: Call, connection_id: Text) -> ConnectionResponse:
    return _shown(call, connections.get(call.tx, connection_id))


@routes.post("/connections", Can.EDIT_CONNECTIONS, status=201)
def post_connection(call: Call, body: ConnectionBody) -> ConnectionResponse:
    return _shown(call, connections.create(call.tx, body.record()))


@routes.patch(_ONE, Can.EDIT_CONNECTIONS)
def patch_connection(
    call: Call, connection_id: Text, body: ConnectionBody, update_mask: Mask = None
) -> ConnectionResponse:
    """A secret that is sent back as `***` keeps its value."""
    if body.connection_id != connection_id:
        raise Invalid("The connection_id in the body must be the one in the address. A Connection cannot be renamed.")
    return _shown(call, connections.change(call.tx, connection_id, **body.fields(update_mask)))


@routes.delete(_ONE, Can.EDIT_CONNECTIONS)
def delete_connection(call: Call, connection_id: Text) -> None:
    connections.delete(call.tx, connection_id)


@routes.post("/connections/defaults", Can.EDIT_CONNECTIONS, status=204)
def create_default_connections(call: Call) -> None:
    connections.create_defaults(call.tx)


class _BulkConnections(Bulk[ConnectionBody]):
    def create(self, entity: ConnectionBody, overwrite: bool) -> list[str]:
        return [connections.create(self.call.tx, entity.record(), overwrite=overwrite).conn_id]

    def update(self, entity: ConnectionBody, update_mask: Mask) -> list[str]:
        return [connections.change(self.call.tx, entity.connection_id, **entity.fields(update_mask)).conn_id]

    def delete(self, entity: str | ConnectionBody) -> list[str]:
        conn_id = entity if isinstance(entity, str) else entity.connection_id
        connections.delete(self.call.tx, conn_id)
        return [conn_id]


@routes.patch("/connections", Can.EDIT_CONNECTIONS)
def bulk_connections(call: Call, body: BulkBody[ConnectionBody]) -> BulkResponse:
    return _BulkConnections(call).perform(body)
