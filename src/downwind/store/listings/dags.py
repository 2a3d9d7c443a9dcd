"""DAGs, their tags and versions, and the files that fail to load."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, exists, func, or_, select

from downwind.core.addresses import SEPARATOR
from downwind.core.states import RunState
from downwind.store import labels
from downwind.store.dag_files import FileRecord
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction
from downwind.store.listings import filters as f
from downwind.store.listings.paging import Listing
from downwind.store.tables import asset_links, dag_files, dag_labels, dag_versions, dags, favorites, runs, sources


class DagRow(NamedTuple):
    dag: DagRecord
    parse_seconds: float | None
    has_import_errors: bool


class Version(NamedTuple):
    id: int
    dag_id: str
    number: int
    source_hash: str
    created_at: datetime
    file: str | None
    display_name: str


def display_name(dag_id: ColumnElement[str]) -> ColumnElement[str]:
    label = dag_labels.alias()
    named = select(label.c.value).where(label.c.dag_id == dag_id, label.c.kind == "display_name")
    return func.coalesce(named.scalar_subquery(), dag_id)


def _of_last_run(column: ColumnElement[Any]) -> ColumnElement[Any]:
    latest = select(column).where(runs.c.dag_id == dags.c.dag_id).order_by(runs.c.run_after.desc(), runs.c.id.desc())
    return latest.limit(1).scalar_subquery()


def _with_run(inner: f.Filter) -> f.Filter:
    return f.Filter(inner.kind, lambda value: exists().where(runs.c.dag_id == dags.c.dag_id, inner.condition(value)))


def _labelled(kind: labels.Kind) -> f.Filter:
    return f.Filter(f.several(f.Text), lambda values: dags.c.dag_id.in_(labels.dags_with(kind, values)))


def _with_all_tags(tags: list[str]) -> f.Condition:
    having = labels.dags_with("tag", tags).group_by(dag_labels.c.dag_id).having(func.count() == len(set(tags)))
    return dags.c.dag_id.in_(having)


def _favored_by(username: str) -> f.Condition:
    return dags.c.dag_id.in_(select(favorites.c.dag_id).where(favorites.c.username == username))


def _scheduled_on(pattern: str) -> f.Condition:
    named = or_(*(f.contains(asset_links.c[name], pattern) for name in ("name", "uri", "alias")))
    return dags.c.dag_id.in_(_ASSET_SCHEDULED.where(named))


_ASSET_SCHEDULED = select(asset_links.c.dag_id).where(asset_links.c.role == "schedule")
_IS_BROKEN = and_(dags.c.is_stale, dags.c.is_owned)
_NAME = display_name(dags.c.dag_id)
_LAST_STATE, _LAST_START = _of_last_run(runs.c.state), _of_last_run(runs.c.start_date)
_RUN_FILTERS = {
    "dag_run_state": f.among(runs.c.state, RunState),
    **f.ranged("dag_run_start_date", runs.c.start_date),
    **f.ranged("dag_run_end_date", runs.c.end_date),
}

DAGS = Listing(
    table=dags,
    query=select(dags, dag_files.c.seconds).outerjoin_from(dags, dag_files, dag_files.c.path == dags.c.path),
    read=lambda row: DagRow(
        DagRecord(**{name: row[name] for name in DagRecord.__struct_fields__}),
        row["seconds"],
        row["is_stale"] and row["is_owned"],
    ),
    identity=[dags.c.dag_id],
    within=dags.c.dag_id.in_,
    filters={
        "dag_id": f.equal(dags.c.dag_id),
        "tags": _labelled("tag"),
        "all_tags": f.Filter(f.several(f.Text), _with_all_tags),
        "owners": _labelled("owner"),
        "timetable_type": _labelled("timetable"),
        "is_stale": f.whether(dags.c.is_stale),
        "paused": f.whether(dags.c.is_paused),
        "has_import_errors": f.whether(_IS_BROKEN),
        "last_dag_run_state": f.equal(_LAST_STATE, RunState),
        "has_asset_schedule": f.whether(dags.c.dag_id.in_(_ASSET_SCHEDULED)),
        "asset_dependency": f.Filter(f.Pattern, _scheduled_on),
        "favored_by": f.Filter(None, _favored_by),
        "not_favored_by": f.Filter(None, lambda username: ~_favored_by(username)),
        **f.searched("dag_id", dags.c.dag_id),
        **f.searched("dag_display_name", _NAME),
        **{name: _with_run(inner) for name, inner in _RUN_FILTERS.items()},
        "bundle_name": f.in_bundle(dags.c.path),
        "bundle_version": f.equal(dags.c.bundle_version),
    },
    orders={
        "dag_id": dags.c.dag_id,
        "dag_display_name": _NAME,
        "next_dagrun": dags.c.next_start,
        **dict.fromkeys(("last_run_state", "state"), _LAST_STATE),
        **dict.fromkeys(("last_run_start_date", "start_date"), _LAST_START),
    },
)

_TAGS = select(dag_labels.c.value).where(dag_labels.c.kind == "tag")
_tags = _TAGS.distinct().subquery()

TAGS: Listing[str] = Listing(
    table=_tags,
    query=select(_tags),
    read=lambda row: row["value"],
    identity=[_tags.c.value],
    within=lambda dag_ids: _tags.c.value.in_(_TAGS.where(dag_labels.c.dag_id.in_(dag_ids))),
    filters=f.searched("tag_name", _tags.c.value),
    orders={"name": _tags.c.value},
)

VERSIONS = Listing(
    table=dag_versions,
    query=select(*dag_versions.c[Version._fields[:-1]], display_name(dag_versions.c.dag_id)),
    read=lambda row: Version(*row.values()),
    identity=[dag_versions.c.id],
    within=dag_versions.c.dag_id.in_,
    filters={
        "ids": f.Filter(None, dag_versions.c.id.in_),
        "dag_id": f.equal(dag_versions.c.dag_id),
        "version_number": f.equal(dag_versions.c.number, f.Int),
        "bundle_name": f.in_bundle(dag_versions.c.file),
        "bundle_version": f.at_commit(dag_versions.c.file),
    },
    orders={
        "version_number": dag_versions.c.number,
        "id": dag_versions.c.id,
        **dict.fromkeys(("bundle_name", "bundle_version"), dag_versions.c.file),
    },
)
_VERSIONS_BY_ID = VERSIONS.query.where(dag_versions.c.id.in_(bindparam("ids")))


def versions_by_id(tx: Transaction, ids: Collection[int]) -> list[Version]:
    return [Version(*row) for row in tx.execute(_VERSIONS_BY_ID, {"ids": list(ids)})]


_broken = select(dag_files).where(dag_files.c.error.is_not(None)).subquery()


def _holds_only(dag_ids: Collection[str]) -> f.Condition:
    """An error shows source, so it is only for those who may read every DAG that the file has defined."""
    in_file = exists().where(dags.c.path == _broken.c.path)
    return and_(in_file, ~in_file.where(dags.c.dag_id.not_in(dag_ids)))


IMPORT_ERRORS = Listing(
    table=_broken,
    query=select(_broken),
    read=lambda row: FileRecord(**row),
    identity=[_broken.c.id],
    within=_holds_only,
    filters={
        "id": f.equal(_broken.c.id, None),
        "filename": f.Filter(
            f.Text, lambda name: or_(_broken.c.path == name, _broken.c.path.endswith(SEPARATOR + name, autoescape=True))
        ),
        "bundle_name": f.in_bundle(_broken.c.path),
        **f.searched("filename", _broken.c.path),
    },
    orders={
        **dict.fromkeys(("id", "import_error_id"), _broken.c.id),
        "timestamp": _broken.c.parsed_at,
        **dict.fromkeys(("filename", "bundle_name"), _broken.c.path),
        "stacktrace": _broken.c.error,
    },
)


def source(tx: Transaction, version: Version) -> str | None:
    return tx.execute(select(sources.c.text).where(sources.c.hash == version.source_hash)).scalar()


def display_names(tx: Transaction, dag_ids: Collection[str]) -> dict[str, str]:
    found = tx.execute(select(dags.c.dag_id, _NAME).where(dags.c.dag_id.in_(dag_ids)))
    return {dag_id: name for dag_id, name in found}  # noqa: C416
