"""The OpenAPI document, made from the operations' own declarations."""

from __future__ import annotations

import inspect
import types
import typing
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from starlette.responses import Response

from downwind import __version__
from downwind.actions.access import Can
from downwind.api.inputs import When
from downwind.api.routing import Operation

Json = dict[str, Any]


class Refusal(msgspec.Struct):
    """A sentence or, with status 422, each field that is wrong."""

    detail: str | list[dict[str, Any]]


class _Schemas:
    """Collects the named schemas that others refer to."""

    def __init__(self) -> None:
        self.named: Json = {}

    def of(self, kind: Any) -> Json:
        [schema], named = msgspec.json.schema_components(
            [kind], schema_hook=_custom, ref_template="#/components/schemas/{name}"
        )
        self.named |= named
        return dict(schema)

    def of_any(self, kinds: Iterable[Any]) -> Json:
        first, *others = map(self.of, kinds)
        return {"anyOf": [first, *others]} if others else first


def document(operations: Sequence[Operation]) -> Json:
    schemas, paths = _Schemas(), dict[str, Json]()
    for operation in operations:
        paths.setdefault(operation.path.replace(":path", ""), {})[operation.method.lower()] = _describe(
            operation, schemas
        )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Downwind", "version": __version__},
        "paths": paths,
        "components": {
            "schemas": schemas.named,
            "securitySchemes": {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")},
        },
    }


def _describe(operation: Operation, schemas: _Schemas) -> Json:
    needs = operation.needs
    sentences = [inspect.getdoc(operation.handler)]
    if isinstance(needs, Can) and needs.least_role:
        sentences.append(
            f"It takes the role {needs.least_role}, or a DAG's access_control."
            if needs.grants
            else f"It takes the role {needs.least_role}."
        )
    described = {
        "operationId": operation.name,
        "tags": [operation.tag],
        "summary": operation.name.replace("_", " ").capitalize(),
        "description": "\n\n".join(filter(None, sentences)),
        "security": [{"bearer": []}, *[{"basic": []}] * operation.basic_auth] if isinstance(needs, Can) else [],
        "parameters": [_parameter(operation, field, schemas) for field in msgspec.structs.fields(operation.parameters)],
        "responses": {
            str(operation.status): {"description": "Done"} | _answer(operation, schemas),
            "default": {"description": "Refused"} | _content(schemas.of(Refusal)),
        },
    }
    if body := operation.hints.get("body"):
        described["requestBody"] = {"required": types.NoneType not in _members(body)} | _content(schemas.of(body))
    return described


def _parameter(operation: Operation, field: msgspec.structs.FieldInfo, schemas: _Schemas) -> Json:
    schema = schemas.of_any(kind for kind in _members(field.type) if kind is not types.NoneType)
    if field.default not in (None, msgspec.NODEFAULT):
        schema["default"] = field.default
    if field.name == "order_by" and operation.listing:
        schema["items"] = {"enum": [sign + name for name in operation.listing.orders for sign in ("", "-")]}
    place = "path" if field.name in operation.in_path else "query"
    return {"name": field.name, "in": place, "required": field.required, "schema": schema}


def _answer(operation: Operation, schemas: _Schemas) -> Json:
    if operation.status in (204, 307):
        return {}
    kinds = [
        kind
        for kind in _members(operation.hints["return"])
        if not (inspect.isclass(kind) and issubclass(kind, Response))
    ]
    return _content(schemas.of_any(kinds) if kinds else {}, operation.media_type)


def _content(schema: Json, media_type: str = "application/json") -> Json:
    return {"content": {media_type: {"schema": schema}}}


def _members(kind: Any) -> tuple[Any, ...]:
    return typing.get_args(kind) if typing.get_origin(kind) in (typing.Union, types.UnionType) else (kind,)


def _custom(kind: type) -> Json:
    return {"type": "string", "format": "date-time"} if issubclass(kind, When) else {"type": "null"}
