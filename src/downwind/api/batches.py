"""Listings that are asked for in a body, not in a query."""

from __future__ import annotations

from typing import Any

from downwind.api.calls import Call
from downwind.api.inputs import Body, Count, Text, Texts, When
from downwind.store.listings.paging import Wanted


class BatchBody(Body):
    order_by: Text | None = None
    page_offset: Count = 0
    page_limit: Count = 100
    dag_ids: Texts | None = None
    run_after_gte: When | None = None
    run_after_gt: When | None = None
    run_after_lte: When | None = None
    run_after_lt: When | None = None
    logical_date_gte: When | None = None
    logical_date_gt: When | None = None
    logical_date_lte: When | None = None
    logical_date_lt: When | None = None
    start_date_gte: When | None = None
    start_date_gt: When | None = None
    start_date_lte: When | None = None
    start_date_lt: When | None = None
    end_date_gte: When | None = None
    end_date_gt: When | None = None
    end_date_lte: When | None = None
    end_date_lt: When | None = None
    duration_gte: float | None = None
    duration_gt: float | None = None
    duration_lte: float | None = None
    duration_lt: float | None = None

    def wanted(self, call: Call) -> Wanted:
        filters: dict[str, Any] = {name: value for name, value in self.given().items() if value != []}
        order_by, limit, offset = (filters.pop(name) for name in ("order_by", "page_limit", "page_offset"))
        return call.wanted(filters, [order_by] if order_by else [], limit, offset)
