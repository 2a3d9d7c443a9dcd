"""Versions of DAGs, which runs and task instances carry too."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from hashlib import blake2b
from typing import Annotated

from msgspec import Meta, Struct

from downwind.core.addresses import Address
from downwind.core.spec import TaskSpec
from downwind.store import dags
from downwind.store.database import Transaction
from downwind.store.listings.dags import Version, versions_by_id

Uuid = Annotated[str, Meta(extra_json_schema={"format": "uuid"})]


class DagVersionResponse(Struct, kw_only=True):
    id: Uuid
    version_number: int
    dag_id: str
    bundle_name: str | None
    bundle_version: str | None
    created_at: datetime
    dag_display_name: str
    bundle_url: str | None


def uuid_of(*key: object) -> Uuid:
    """Airflow's clients expect a UUID where we have a key. It is spelt here, as `uuid.UUID` takes thrice as long."""
    text = blake2b(repr(key).encode(), digest_size=16).hexdigest()
    return f"{text[:8]}-{text[8:12]}-4{text[13:16]}-{'89ab'[int(text[16], 16) % 4]}{text[17:20]}-{text[20:]}"


def version(tx: Transaction, row: Version) -> DagVersionResponse:
    name, _, commit = Address.of(row.file or "")
    template = tx.settings.dag_bundles[name].view_url_template if name in tx.settings.dag_bundles else None
    return DagVersionResponse(
        id=uuid_of(row.dag_id, row.id),
        version_number=row.number,
        dag_id=row.dag_id,
        bundle_name=name,
        bundle_version=commit,
        bundle_url=template and template.replace("{version}", commit or ""),
        created_at=row.created_at,
        dag_display_name=row.display_name,
    )


def versions(tx: Transaction, ids: Iterable[int]) -> dict[int, DagVersionResponse]:
    wanted = set(ids)
    return {row.id: version(tx, row) for row in versions_by_id(tx, wanted)} if wanted else {}


def task_of(tx: Transaction, version_id: int, task_id: str) -> TaskSpec:
    """A blank one, if that version lacks the task."""
    return dags.graph(tx, version_id).tasks.get(task_id) or TaskSpec(task_id=task_id)
