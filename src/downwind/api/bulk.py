"""Several creations, updates and deletions in one request. Each action is done whole or not at all."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from downwind.api.calls import Call
from downwind.api.inputs import Body, Mask, Text
from downwind.core.errors import Conflict, Invalid, NotFound

E = TypeVar("E", bound=Body)


class Create(Body, Generic[E], tag_field="action", tag="create"):
    entities: list[E]
    action_on_existence: Literal["fail", "skip", "overwrite"] = "fail"


class Update(Body, Generic[E], tag_field="action", tag="update"):
    entities: list[E]
    update_mask: Mask = None
    action_on_non_existence: Literal["fail", "skip"] = "fail"


class Delete(Body, Generic[E], tag_field="action", tag="delete"):
    entities: list[Text | E]
    action_on_non_existence: Literal["fail", "skip"] = "fail"


class BulkBody(Body, Generic[E]):
    actions: list[Create[E] | Update[E] | Delete[E]]


class BulkActionResponse(Struct):
    success: list[str] = []
    errors: list[dict[str, Any]] = []


class BulkResponse(Struct):
    create: BulkActionResponse | None = None
    update: BulkActionResponse | None = None
    delete: BulkActionResponse | None = None


class Bulk(ABC, Generic[E]):
    """Each method does one entity, and returns the names of what it changed."""

    def __init__(self, call: Call) -> None:
        self.call = call

    def create(self, entity: E, overwrite: bool) -> list[str]:
        raise Invalid("These cannot be created in bulk.")

    @abstractmethod
    def update(self, entity: E, update_mask: Mask) -> list[str]: ...

    @abstractmethod
    def delete(self, entity: str | E) -> list[str]: ...

    def perform(self, body: BulkBody[E]) -> BulkResponse:
        results: dict[str, BulkActionResponse] = {}
        for action in body.actions:
            result = results.setdefault(type(action).__name__.lower(), BulkActionResponse())
            try:
                with self.call.tx.attempt():
                    result.success += [name for entity in action.entities for name in self._one(action, entity)]
            except (Conflict, NotFound, Invalid) as error:
                status = {Conflict: 409, NotFound: 404}.get(type(error), 400)
                result.errors.append({"error": str(error), "status_code": status})
        return BulkResponse(**results)

    def _one(self, action: Create[E] | Update[E] | Delete[E], entity: Any) -> list[str]:
        try:
            if isinstance(action, Create):
                return self.create(entity, action.action_on_existence == "overwrite")
            return self.update(entity, action.update_mask) if isinstance(action, Update) else self.delete(entity)
        except Conflict:
            if isinstance(action, Create) and action.action_on_existence == "skip":
                return []
            raise
        except NotFound:
            if not isinstance(action, Create) and action.action_on_non_existence == "skip":
                return []
            raise
