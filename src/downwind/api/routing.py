"""Declaring an operation: its address, who may call it, and, by its handler's signature, what it takes and gives.

A handler is a plain function that runs in a thread. Its first parameter is the `Call`. Of the others, `body` is the
JSON body, `wanted` is the page and filters of the operation's listing, those that the address names come from there,
and the rest come from the query.
"""

from __future__ import annotations

import inspect
import re
import typing
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Final, Literal, TypeVar

import msgspec
import msgspec.inspect

from downwind.actions.access import Can
from downwind.api.inputs import Count, Text, When
from downwind.store.listings.paging import Listing

Handler = TypeVar("Handler", bound=Callable[..., Any])

ANYONE: Final = "anyone"
"""In place of a permission: the operation needs no login."""
EVERY: Final = "~"
"""In an address, in place of an id."""


@dataclass
class Operation:
    method: str
    path: str
    needs: Can | Literal["anyone"]
    """For the DAG in the address if there is one, else for all DAGs."""
    handler: Callable[..., Any]
    tag: str
    name: str
    status: int = 200
    invalid: int = 400
    """The status for what an action finds invalid."""
    listing: Listing[Any] | None = None
    """Its filters are query parameters. If it tells DAGs apart, it shows each caller those that they may see."""
    page_size: int | None = None
    """In place of the setting, for a call that gives no limit."""
    without: Collection[str] = ()
    """Filters of the listing that this operation does not offer."""
    checks_dags: bool = False
    """The handler itself calls `Call.require` for each DAG that it touches."""
    reads: bool = False
    """It changes nothing, whatever its method."""
    basic_auth: bool = False
    media_type: str = "application/json"

    @cached_property
    def in_path(self) -> list[str]:
        return re.findall(r"\{(\w+)", self.path)

    @cached_property
    def hints(self) -> dict[str, Any]:
        return typing.get_type_hints(self.handler, include_extras=True)

    @cached_property
    def own_parameters(self) -> dict[str, Any]:
        """By name, each default."""
        parameters = inspect.signature(self.handler).parameters.values()
        return {
            one.name: msgspec.NODEFAULT if one.default is one.empty else one.default
            for one in parameters
            if one.name not in ("call", "body", "wanted")
        }

    @cached_property
    def filters(self) -> dict[str, Any]:
        """By name, each type."""
        offered = self.listing.filters.items() if self.listing else ()
        taken = {*self.without, *self.own_parameters}
        return {
            name: When if one.kind is datetime else one.kind for name, one in offered if one.kind and name not in taken
        }

    @cached_property
    def parameters(self) -> type[msgspec.Struct]:
        """All that comes from the address and the query. Made on first use, which keeps the start quick."""
        fields = [
            (name, self.hints[name], msgspec.NODEFAULT if name in self.in_path else default)
            for name, default in self.own_parameters.items()
        ]
        fields += [(name, kind | None, None) for name, kind in self.filters.items()]
        if self.listing:
            fields += [("limit", Count | None, None), ("offset", Count, 0), ("order_by", list[Text], [])]
            fields += [("cursor", Text | None, None)] * self.listing.has_cursors
        return msgspec.defstruct(self.name, fields, kw_only=True)

    @cached_property
    def repeatable(self) -> set[str]:
        """The parameters that may be given more than once."""
        found = set()
        for one in typing.cast(msgspec.inspect.StructType, msgspec.inspect.type_info(self.parameters)).fields:
            if any(isinstance(kind, msgspec.inspect.ListType) for kind in getattr(one.type, "types", [one.type])):
                found.add(one.name)
        return found


@dataclass
class Routes:
    """The operations of one module. None can be declared without saying what it `needs`."""

    tag: str
    prefix: str = "/api/v2"
    basic_auth: bool = False
    operations: list[Operation] = field(default_factory=list)

    def add(
        self, method: str, path: str, needs: Can | Literal["anyone"], *, name: str = "", **options: Any
    ) -> Callable[[Handler], Handler]:
        def declare(handler: Handler) -> Handler:
            options.setdefault("reads", method == "GET")
            named = name or handler.__name__
            self.operations.append(
                Operation(
                    method, self.prefix + path, needs, handler, self.tag, named, basic_auth=self.basic_auth, **options
                )
            )
            return handler

        return declare

    def get(self, path: str, needs: Can | Literal["anyone"], **options: Any) -> Callable[[Handler], Handler]:
        return self.add("GET", path, needs, **options)

    def post(self, path: str, needs: Can | Literal["anyone"], **options: Any) -> Callable[[Handler], Handler]:
        return self.add("POST", path, needs, **options)

    def put(self, path: str, needs: Can, **options: Any) -> Callable[[Handler], Handler]:
        return self.add("PUT", path, needs, **options)

    def patch(self, path: str, needs: Can, **options: Any) -> Callable[[Handler], Handler]:
        return self.add("PATCH", path, needs, **options)

    def delete(self, path: str, needs: Can, *, status: int = 204, **options: Any) -> Callable[[Handler], Handler]:
        return self.add("DELETE", path, needs, status=status, **options)
