"""The schema. A change here needs a migration, and a test checks that the two agree."""

from __future__ import annotations

from typing import Any

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Connection,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    event,
    text,
)

from downwind.core.alerts import Alert
from downwind.core.deadlines import DeadlineSpec
from downwind.core.errands import Job
from downwind.core.human_input import Answer, Question
from downwind.core.messages import Errand
from downwind.core.partitions.keys import Target
from downwind.core.remote import Grant
from downwind.core.schedules import Interval, Partition
from downwind.core.state_stores import Writer
from downwind.store.columns import Id, Json, Moment, Name, Prose

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_unique",
        "ix": "%(table_name)s_by_%(column_0_N_name)s",
        "ck": "%(table_name)s_%(constraint_name)s",
    }
)


@event.listens_for(metadata, "before_create")
def _add_dialect_options(_: MetaData, connection: Connection, **__: object) -> None:
    """Naming a dialect in a table imports it, so every command would load the one that it does not use."""
    dialect = connection.dialect.name
    for table in metadata.tables.values():
        if dialect == "sqlite":  # An id is never used twice, as caches, logs and links may still hold it.
            table.dialect_options[dialect]["autoincrement"] = has_serial_id(table)
        for index in table.indexes:
            index.dialect_options[dialect]["where"] = index.info.get("where")


def has_serial_id(table: Table) -> bool:
    return "id" in table.c


def _table(name: str, *parts: Any) -> Table:
    return Table(name, metadata, *parts)


def _id() -> Column[int]:
    return Column("id", Id, primary_key=True)


def _needed(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _owner(name: str, target: str, **options: Any) -> Column[Any]:
    """A row that goes when its owner does."""
    kind = Id if target.endswith(".id") else Name
    return Column(name, kind, ForeignKey(target, ondelete="CASCADE"), nullable=False, **options)


def _instance_key() -> list[Column[Any]]:
    return [
        _owner("run", "runs.id", primary_key=True),
        Column("task_id", Name, primary_key=True),
        Column("map_index", Integer, primary_key=True),
    ]


def _try_columns(*, keyed: bool) -> list[Column[Any]]:
    return [
        _needed("try_number", Integer, primary_key=keyed),
        _needed("state", Name),
        _needed("max_tries", Integer),
        _needed("version_id", Id),
        _needed("operator", Name),
        _needed("pool", Name),
        _needed("pool_slots", Integer),
        _needed("queue", Name),
        _needed("priority", Integer),
        *(Column(name, Moment) for name in ("scheduled_at", "queued_at", "start_date", "end_date")),
        Column("rendered_map_index", Prose),
        _needed("details", Text),  # JSON of the fields that nothing is filtered or sorted by.
    ]


leadership = _table(
    "leadership",  # One row. Every write transaction locks it, which puts them all in one order.
    _needed("fence", Id, primary_key=True, autoincrement=False),
    Column("holder", Text),
    Column("renewed_at", Moment),
    Column("worker_seen_at", Moment),
    _needed("has_changes", Boolean),
    Column("standby_seen_at", Moment),
    Column("worker_key", Text),  # While there is a standby: the digest of the token of the leader's own worker.
    Column("logs_archived_to", Id),  # The last transition whose log, if it ended a try, is in object storage.
)

changes = _table("changes", _id(), _needed("kind", Text), _needed("subject", Text))

receipts = _table("receipts", _id(), _needed("receipt", Name, unique=True), _needed("answer", Text))

dag_files = _table(
    "dag_files",
    _id(),
    _needed("path", Name, unique=True),
    Column("skipped", Text),
    Column("source_hash", Text),
    Column("error", Prose),
    _needed("contested", Json(tuple[str, ...])),  # Ids that it defines, but another file did first.
    Column("parsed_at", Moment),
    Column("seconds", Float),
)

sources = _table("sources", Column("hash", Name, primary_key=True), _needed("text", Prose))

dags = _table(
    "dags",
    Column("dag_id", Name, primary_key=True),
    _needed("path", Name, index=True),
    _needed("version_id", Id),
    _needed("is_paused", Boolean),
    _needed("is_stale", Boolean),
    _needed("is_owned", Boolean),  # By its file, which keeps the id against others even while it fails to load.
    _needed("parsed_at", Moment),
    Column("last_interval", Json(Interval)),  # How far the schedule has come, whatever runs were deleted since.
    Column("last_meaning", Text),
    *(Column(name, Moment) for name in ("next_run_after", "next_start", "next_end")),
    Column("next_run_id", Text),
    *(Column(name, Json(Partition)) for name in ("last_partition", "next_partition")),  # From a user's timetable.
    Column("schedule_error", Prose),
    Column("bundle_version", Text),
)

dag_versions = _table(
    "dag_versions",
    _id(),
    _owner("dag_id", "dags.dag_id"),
    _needed("number", Integer),
    _needed("spec", Text),
    _needed("spec_hash", Text),
    _needed("source_hash", Name, index=True),
    _needed("created_at", Moment),
    Column("file", Text),  # Where it was last seen, with the commit if there is one.
    Index(None, "dag_id", "number", unique=True),
)

dag_labels = _table(
    "dag_labels",
    Column("kind", Name, primary_key=True),
    Column("value", Name, primary_key=True),
    _owner("dag_id", "dags.dag_id", primary_key=True),
    Index(None, "dag_id", "kind", "value"),
)

backfills = _table(
    "backfills",
    _id(),
    _owner("dag_id", "dags.dag_id", index=True),
    _needed("from_date", Moment),
    _needed("to_date", Moment),
    _needed("conf", Json(dict[str, Any])),
    _needed("reprocess", Text),
    _needed("max_active_runs", Integer),
    _needed("backwards", Boolean),
    _needed("is_paused", Boolean),
    Column("task_ids", Json(tuple[str, ...])),
    _needed("created_at", Moment),
    _needed("updated_at", Moment),
    Column("completed_at", Moment),
)

runs = _table(
    "runs",
    _id(),
    _owner("dag_id", "dags.dag_id"),
    _needed("run_id", Name),
    _needed("run_type", Name),
    _needed("state", Name),
    _needed("version_id", Id, index=True),
    *(Column(name, Moment) for name in ("logical_date", "data_interval_start", "data_interval_end")),
    _needed("run_after", Moment),
    Column("not_before", Moment),  # Unset while a custom timetable is asked for the data interval.
    *(Column(name, Moment) for name in ("queued_at", "start_date", "end_date")),
    _needed("conf", Json(dict[str, Any])),
    Column("note", Prose),
    _needed("triggered_by", Text),
    Column("triggering_user", Text),
    Column("trigger_receipt", Text),  # Of a run that was imported: what it was there, so that it is imported once.
    Column("backfill_id", Id),
    _needed("clear_number", Integer),
    Column("only_tasks", Json(tuple[str, ...])),
    Column("partition_key", Name),
    Column("partition_date", Moment),
    Column("pinned_file", Text),
    Index(None, "dag_id", "run_id", unique=True),
    Index(None, "dag_id", "logical_date", unique=True),
    Index(None, "dag_id", "run_after"),
    Index(None, "logical_date"),
    Index(None, "run_after"),
    Index(None, "start_date"),
    Index(None, "end_date"),
    Index(None, "state", "dag_id", "backfill_id", "not_before"),
    CheckConstraint("(state IN ('success', 'failed')) = (end_date IS NOT NULL)", name="ended_when_final"),
)

task_instances = _table(
    "task_instances",
    *_instance_key(),
    *_try_columns(keyed=False),
    Column("rendered_fields", Json(dict[str, Any])),
    Column("note", Prose),
    # These find what failed, runs, ran lately or used a pool in all of history. Every hop pays for each index here.
    Index(None, "state", "run", info={"where": text("state != 'success'")}),
    Index(None, "start_date"),
    Index(None, "end_date"),
    Index(None, "pool", "run"),
)

past_tries = _table("past_tries", *_instance_key(), *_try_columns(keyed=True))

transitions = _table(
    "transitions",
    _id(),
    _needed("run", Id, index=True),  # No foreign key: checking one would cost each hop a row lock.
    Column("task_id", Name),
    _needed("map_index", Integer),
    _needed("try_number", Integer),
    _needed("old", Text),
    _needed("new", Text),
    _needed("cause", Prose),
    _needed("at", Moment),
)

xcoms = _table(
    "xcoms",
    *_instance_key(),
    Column("key", Name, primary_key=True),
    _needed("text", Text),
    Column("file", Text),
    _needed("timestamp", Moment),
)

input_requests = _table(
    "input_requests",
    *_instance_key(),
    _needed("try_number", Integer, primary_key=True),
    _needed("question", Json(Question)),
    _needed("created_at", Moment),
    Column("answer", Json(Answer)),
    _needed("is_closed", Boolean),
    # The rest repeat parts of the question and the answer, to filter and sort by.
    _needed("subject", Prose),
    Column("body", Prose),
    Column("responded_at", Moment),
    *(Column(name, Name) for name in ("responded_by_user_id", "responded_by_user_name")),
)

errands = _table(
    "errands",
    Column("errand_id", Name, primary_key=True),
    Column("dag_id", Name, ForeignKey("dags.dag_id", ondelete="CASCADE")),  # Unset if it concerns no DAG.
    _needed("job", Json(Job)),
    _needed("created_at", Moment),
    Column("answer", Text),
)

leases = _table(
    "leases",  # A row for each launch that is away from the leading scheduler's own worker, while it lasts.
    Column("launch_id", Name, primary_key=True),
    _needed("executor", Text),
    _needed("stage", Integer),
    *(Column(name, Text) for name in ("ticket", "holder", "log", "stop")),
    Column("grant", Json(Grant)),
    Column("errand", Json(Errand)),
    Column("delay", Json(tuple[str, str])),
    _needed("beats", Id),
    _needed("mail", Text),
)

deadlines = _table(
    "deadlines",
    Column("deadline_id", Name, primary_key=True),
    _owner("run", "runs.id", index=True),
    _needed("version_id", Id),
    _needed("spec", Json(DeadlineSpec)),
    Column("due_at", Moment),
    _needed("missed", Boolean),
    _needed("created_at", Moment),
    _needed("updated_at", Moment),
    Index(None, "missed", "due_at"),
)

alerts = _table(
    "alerts",  # A row for each destination that has yet to get it.
    _id(),
    _needed("destination", Integer, index=True),
    _needed("alert", Json(Alert)),
    _needed("at", Moment),
)

alerted = _table("alerted", Column("trouble", Name, primary_key=True))

assets = _table(
    "assets",
    _id(),
    _needed("name", Name),
    _needed("uri", Name, index=True),
    _needed("group", Name),
    _needed("extra", Json(dict[str, Any])),
    _needed("created_at", Moment),
    _needed("updated_at", Moment),
    Index(None, "name", "uri", unique=True),
)

asset_aliases = _table("asset_aliases", _id(), _needed("name", Name, unique=True), _needed("group", Name))

asset_links = _table(
    "asset_links",  # Where the DAGs' latest versions name an asset (by name, URI or both) or an alias.
    _id(),
    _owner("dag_id", "dags.dag_id", index=True),
    _needed("role", Text),  # schedule, inlet or outlet
    Column("task_id", Name),
    Column("name", Name, index=True),
    Column("uri", Name, index=True),
    Column("alias", Name, index=True),
)

asset_events = _table(
    "asset_events",
    _id(),
    _owner("asset_id", "assets.id", index=True),
    _needed("extra", Json(dict[str, Any])),
    _needed("timestamp", Moment),
    _needed("aliases", Json(tuple[str, ...])),
    *(Column(name, Name) for name in ("source_dag_id", "source_run_id", "source_task_id")),
    _needed("source_map_index", Integer),
    Column("partition_key", Name),
    Column("partition_date", Moment),
    Column("receipt", Text, unique=True),
)

asset_deliveries = _table(
    "asset_deliveries",  # An event that a DAG is owed. Giving it a run consumes it, once and for all.
    _owner("event_id", "asset_events.id", primary_key=True),
    _owner("dag_id", "dags.dag_id", primary_key=True),
    Column("partition_key", Name, primary_key=True, server_default=""),  # Empty unless it was mapped to partitions.
    Column("target", Json(Target)),
    Column("mappers", Text),  # A digest of those that mapped it.
    Column("run", Id, ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    Index(None, "dag_id", "run", "partition_key"),
)

task_state = _table(
    "task_state",
    *_instance_key(),
    Column("key", Name, primary_key=True),
    _needed("value", Text),
    _needed("updated_at", Moment),
    Column("expires_at", Moment),
)

asset_state = _table(
    "asset_state",
    _owner("asset_id", "assets.id", primary_key=True),
    Column("key", Name, primary_key=True),
    _needed("value", Text),
    _needed("updated_at", Moment),
    Column("writer", Json(Writer)),
)

pools = _table(
    "pools",
    Column("name", Name, primary_key=True),
    _needed("slots", Integer),
    Column("description", Prose),
    _needed("include_deferred", Boolean),
)

variables = _table(
    "variables",
    Column("key", Name, primary_key=True),
    _needed("value", Text),  # Encrypted.
    Column("description", Prose),
)

connections = _table(
    "connections",
    Column("conn_id", Name, primary_key=True),
    _needed("conn_type", Name),
    Column("description", Prose),
    *(Column(name, Name) for name in ("host", "schema", "login")),
    Column("password", Text),  # Encrypted.
    Column("port", Integer),
    Column("extra", Text),  # Encrypted.
)

connection_tests = _table(
    "connection_tests",
    Column("token", Name, primary_key=True),
    _needed("connection_id", Name),
    _needed("state", Text),
    Column("result_message", Prose),
    _needed("created_at", Moment),
)

imported = _table(
    "imported",  # How an import from Airflow left each thing, so that the next can tell what was changed here since.
    Column("kind", Name, primary_key=True),
    Column("name", Name, primary_key=True),
    _needed("fingerprint", Text),
)

users = _table(
    "users",
    Column("username", Name, primary_key=True),
    Column("password_hash", Text),
    _needed("roles", Json(tuple[str, ...])),
    _needed("stamp", Text),  # In each of their login tokens. A new one ends all their sessions.
    Column("identity", Name, unique=True),  # The issuer and subject, for one who signs in through OIDC.
)

api_tokens = _table(
    "api_tokens",
    _id(),
    _owner("username", "users.username", index=True),
    _needed("name", Name),
    _needed("secret_hash", Name, unique=True),
    _needed("created_at", Moment),
    Column("expires_at", Moment),
)

ended_logins = _table("ended_logins", Column("login_id", Name, primary_key=True), _needed("expires_at", Moment))

favorites = _table(
    "favorites",
    _owner("username", "users.username", primary_key=True),
    _owner("dag_id", "dags.dag_id", primary_key=True),
)

audit_log = _table(
    "audit_log",  # No foreign keys: it outlives what it tells of.
    _id(),
    _needed("at", Moment, index=True),
    _needed("event", Name),
    Column("owner", Name),
    Column("dag_id", Name, index=True),
    *(Column(name, Name) for name in ("run_id", "task_id")),
    Column("map_index", Integer),
    Column("extra", Text),
)
