"""Variables."""

from __future__ import annotations

import json
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from downwind.actions import variables
from downwind.actions.access import Can
from downwind.api.bulk import Bulk, BulkBody, BulkResponse
from downwind.api.calls import Call
from downwind.api.inputs import Body, Malformed, Mask, Name, Team, Text
from downwind.api.routing import Routes
from downwind.core.errors import Invalid
from downwind.core.records import VariableRecord
from downwind.store.listings.paging import Wanted
from downwind.store.listings.resources import VARIABLES
from downwind.store.variables import decrypted

routes = Routes("Variable")

_ONE = "/variables/{variable_key:path}"


class VariableBody(Body):
    key: Name
    value: Any = UNSET
    """Anything but text is kept as JSON."""
    description: Text | UnsetType | None = UNSET
    team_name: Team | None = None

    def __post_init__(self) -> None:
        if self.value is not UNSET and not isinstance(self.value, str):
            self.value = json.dumps(self.value, indent=2)

    def fields(self, update_mask: Mask = None) -> dict[str, Any]:
        return {name: value for name, value in self.given(update_mask).items() if name in ("value", "description")}

    def record(self) -> VariableRecord:
        if self.value is UNSET:
            raise Malformed(["body", "value"], "A new Variable needs a value", "missing")
        return VariableRecord(self.key, **self.fields())


class VariableResponse(Struct):
    key: str
    value: str
    description: str | None
    is_encrypted: bool = True
    team_name: str | None = None


class VariableCollectionResponse(Struct):
    variables: list[VariableResponse]
    total_entries: int


def _shown(call: Call, variable: VariableRecord) -> VariableResponse:
    return VariableResponse(variable.key, variables.shown(call.settings, variable).value, variable.description)


@routes.get("/variables", Can.READ_VARIABLES, listing=VARIABLES)
def get_variables(call: Call, wanted: Wanted) -> VariableCollectionResponse:
    page = VARIABLES.page(call.tx, wanted)
    return VariableCollectionResponse([_shown(call, decrypted(call.tx, row)) for row in page.rows], page.total)


@routes.get(_ONE, Can.READ_VARIABLES)
def get_variable(call: Call, variable_key: Text) -> VariableResponse:
    return _shown(call, variables.get(call.tx, variable_key))


@routes.post("/variables", Can.EDIT_VARIABLES, status=201)
def post_variable(call: Call, body: VariableBody) -> VariableResponse:
    return _shown(call, variables.create(call.tx, body.record()))


@routes.patch(_ONE, Can.EDIT_VARIABLES)
def patch_variable(call: Call, variable_key: Text, body: VariableBody, update_mask: Mask = None) -> VariableResponse:
    if body.key != variable_key:
        raise Invalid("The key in the body must be the one in the address. A Variable cannot be renamed.")
    return _shown(call, variables.change(call.tx, variable_key, **body.fields(update_mask)))


@routes.delete(_ONE, Can.EDIT_VARIABLES)
def delete_variable(call: Call, variable_key: Text) -> None:
    variables.delete(call.tx, variable_key)


class _BulkVariables(Bulk[VariableBody]):
    def create(self, entity: VariableBody, overwrite: bool) -> list[str]:
        return [variables.create(self.call.tx, entity.record(), overwrite=overwrite).key]

    def update(self, entity: VariableBody, update_mask: Mask) -> list[str]:
        return [variables.change(self.call.tx, entity.key, **entity.fields(update_mask)).key]

    def delete(self, entity: str | VariableBody) -> list[str]:
        key = entity if isinstance(entity, str) else entity.key
        variables.delete(self.call.tx, key)
        return [key]


@routes.patch("/variables", Can.EDIT_VARIABLES)
def bulk_variables(call: Call, body: BulkBody[VariableBody]) -> BulkResponse:
    return _BulkVariables(call).perform(body)
