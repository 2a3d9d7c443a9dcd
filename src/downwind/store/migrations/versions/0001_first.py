"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_MOMENT = sa.DateTime(timezone=True).with_variant(sa.BigInteger(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "alerted",
        sa.Column("trouble", _NAME, nullable=False),
        sa.PrimaryKeyConstraint("trouble", name="alerted_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "alerts",
        sa.Column("id", _ID, nullable=False),
        sa.Column("destination", sa.Integer(), nullable=False),
        sa.Column("alert", sa.Text(), nullable=False),
        sa.Column("at", _MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="alerts_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("alerts_by_destination", "alerts", ["destination"])
    op.create_table(
        "asset_aliases",
        sa.Column("id", _ID, nullable=False),
        sa.Column("name", _NAME, nullable=False),
        sa.Column("group", _NAME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="asset_aliases_pk"),
        sa.UniqueConstraint("name", name="asset_aliases_name_unique"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "assets",
        sa.Column("id", _ID, nullable=False),
        sa.Column("name", _NAME, nullable=False),
        sa.Column("uri", _NAME, nullable=False),
        sa.Column("group", _NAME, nullable=False),
        sa.Column("extra", sa.Text(), nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.Column("updated_at", _MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="assets_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("assets_by_name_uri", "assets", ["name", "uri"], unique=True)
    op.create_index("assets_by_uri", "assets", ["uri"])
    op.create_table(
        "audit_log",
        sa.Column("id", _ID, nullable=False),
        sa.Column("at", _MOMENT, nullable=False),
        sa.Column("event", _NAME, nullable=False),
        sa.Column("owner", _NAME),
        sa.Column("dag_id", _NAME),
        sa.Column("run_id", _NAME),
        sa.Column("task_id", _NAME),
        sa.Column("map_index", sa.Integer()),
        sa.Column("extra", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="audit_log_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("audit_log_by_at", "audit_log", ["at"])
    op.create_index("audit_log_by_dag_id", "audit_log", ["dag_id"])
    op.create_table(
        "changes",
        sa.Column("id", _ID, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="changes_pk"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "connection_tests",
        sa.Column("token", _NAME, nullable=False),
        sa.Column("connection_id", _NAME, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("result_message", sa.Text()),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("token", name="connection_tests_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "connections",
        sa.Column("conn_id", _NAME, nullable=False),
        sa.Column("conn_type", _NAME, nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("host", _NAME),
        sa.Column("schema", _NAME),
        sa.Column("login", _NAME),
        sa.Column("password", sa.Text()),
        sa.Column("port", sa.Integer()),
        sa.Column("extra", sa.Text()),
        sa.PrimaryKeyConstraint("conn_id", name="connections_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "dag_files",
        sa.Column("id", _ID, nullable=False),
        sa.Column("path", _NAME, nullable=False),
        sa.Column("skipped", sa.Text()),
        sa.Column("source_hash", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.Column("contested", sa.Text(), nullable=False),
        sa.Column("parsed_at", _MOMENT),
        sa.Column("seconds", sa.Float()),
        sa.PrimaryKeyConstraint("id", name="dag_files_pk"),
        sa.UniqueConstraint("path", name="dag_files_path_unique"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "dags",
        sa.Column("dag_id", _NAME, nullable=False),
        sa.Column("path", _NAME, nullable=False),
        sa.Column("version_id", _ID, nullable=False),
        sa.Column("is_paused", sa.Boolean(), nullable=False),
        sa.Column("is_stale", sa.Boolean(), nullable=False),
        sa.Column("is_owned", sa.Boolean(), nullable=False),
        sa.Column("parsed_at", _MOMENT, nullable=False),
        sa.Column("last_interval", sa.Text()),
        sa.Column("last_meaning", sa.Text()),
        sa.Column("next_run_after", _MOMENT),
        sa.Column("next_start", _MOMENT),
        sa.Column("next_end", _MOMENT),
        sa.Column("next_run_id", sa.Text()),
        sa.Column("last_partition", sa.Text()),
        sa.Column("next_partition", sa.Text()),
        sa.Column("schedule_error", sa.Text()),
        sa.PrimaryKeyConstraint("dag_id", name="dags_pk"),
        sqlite_autoincrement=False,
    )
    op.create_index("dags_by_path", "dags", ["path"])
    op.create_table(
        "ended_logins",
        sa.Column("login_id", _NAME, nullable=False),
        sa.Column("expires_at", _MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("login_id", name="ended_logins_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "imported",
        sa.Column("kind", _NAME, nullable=False),
        sa.Column("name", _NAME, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "name", name="imported_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "leadership",
        sa.Column("fence", _ID, autoincrement=False, nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("renewed_at", _MOMENT),
        sa.Column("worker_seen_at", _MOMENT),
        sa.Column("has_changes", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("fence", name="leadership_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "pools",
        sa.Column("name", _NAME, nullable=False),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("include_deferred", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pools_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "sources",
        sa.Column("hash", _NAME, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hash", name="sources_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "transitions",
        sa.Column("id", _ID, nullable=False),
        sa.Column("run", _ID, nullable=False),
        sa.Column("task_id", _NAME),
        sa.Column("map_index", sa.Integer(), nullable=False),
        sa.Column("try_number", sa.Integer(), nullable=False),
        sa.Column("old", sa.Text(), nullable=False),
        sa.Column("new", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("at", _MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="transitions_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("transitions_by_run", "transitions", ["run"])
    op.create_table(
        "users",
        sa.Column("username", _NAME, nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.Column("roles", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("identity", _NAME),
        sa.PrimaryKeyConstraint("username", name="users_pk"),
        sa.UniqueConstraint("identity", name="users_identity_unique"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "variables",
        sa.Column("key", _NAME, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.PrimaryKeyConstraint("key", name="variables_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "api_tokens",
        sa.Column("id", _ID, nullable=False),
        sa.Column("username", _NAME, nullable=False),
        sa.Column("name", _NAME, nullable=False),
        sa.Column("secret_hash", _NAME, nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.Column("expires_at", _MOMENT),
        sa.ForeignKeyConstraint(["username"], ["users.username"], name="api_tokens_username_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="api_tokens_pk"),
        sa.UniqueConstraint("secret_hash", name="api_tokens_secret_hash_unique"),
        sqlite_autoincrement=True,
    )
    op.create_index("api_tokens_by_username", "api_tokens", ["username"])
    op.create_table(
        "asset_events",
        sa.Column("id", _ID, nullable=False),
        sa.Column("asset_id", _ID, nullable=False),
        sa.Column("extra", sa.Text(), nullable=False),
        sa.Column("timestamp", _MOMENT, nullable=False),
        sa.Column("aliases", sa.Text(), nullable=False),
        sa.Column("source_dag_id", _NAME),
        sa.Column("source_run_id", _NAME),
        sa.Column("source_task_id", _NAME),
        sa.Column("source_map_index", sa.Integer(), nullable=False),
        sa.Column("partition_key", _NAME),
        sa.Column("partition_date", _MOMENT),
        sa.Column("receipt", sa.Text()),
        sa.ForeignKeyConstraint(["asset_id"], ["assets.id"], name="asset_events_asset_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="asset_events_pk"),
        sa.UniqueConstraint("receipt", name="asset_events_receipt_unique"),
        sqlite_autoincrement=True,
    )
    op.create_index("asset_events_by_asset_id", "asset_events", ["asset_id"])
    op.create_table(
        "asset_links",
        sa.Column("id", _ID, nullable=False),
        sa.Column("dag_id", _NAME, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("task_id", _NAME),
        sa.Column("name", _NAME),
        sa.Column("uri", _NAME),
        sa.Column("alias", _NAME),
        sa.ForeignKeyConstraint(["dag_id"], ["dags.dag_id"], name="asset_links_dag_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="asset_links_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("asset_links_by_alias", "asset_links", ["alias"])
    op.create_index("asset_links_by_dag_id", "asset_links", ["dag_id"])
    op.create_index("asset_links_by_name", "asset_links", ["name"])
    op.create_index("asset_links_by_uri", "asset_links", ["uri"])
    op.create_table(
        "asset_state",
        sa.Column("asset_id", _ID, nullable=False),
        sa.Column("key", _NAME, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("updated_at", _MOMENT, nullable=False),
        sa.Column("writer", sa.Text()),
        sa.ForeignKeyConstraint(["asset_id"], ["assets.id"], name="asset_state_asset_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("asset_id", "key", name="asset_state_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "backfills",
        sa.Column("id", _ID, nullable=False),
        sa.Column("dag_id", _NAME, nullable=False),
        sa.Column("from_date", _MOMENT, nullable=False),
        sa.Column("to_date", _MOMENT, nullable=False),
        sa.Column("conf", sa.Text(), nullable=False),
        sa.Column("reprocess", sa.Text(), nullable=False),
        sa.Column("max_active_runs", sa.Integer(), nullable=False),
        sa.Column("backwards", sa.Boolean(), nullable=False),
        sa.Column("is_paused", sa.Boolean(), nullable=False),
        sa.Column("task_ids", sa.Text()),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.Column("updated_at", _MOMENT, nullable=False),
        sa.Column("completed_at", _MOMENT),
        sa.ForeignKeyConstraint(["dag_id"], ["dags.dag_id"], name="backfills_dag_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="backfills_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("backfills_by_dag_id", "backfills", ["dag_id"])
    op.create_table(
        "dag_labels",
        sa.Column("kind", _NAME, nullable=False),
        sa.Column("value", _NAME, nullable=False),
        sa.Column("dag_id", _NAME, nullable=False),
        sa.ForeignKeyConstraint(["dag_id"], ["dags.dag_id"], name="dag_labels_dag_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("kind", "value", "dag_id", name="dag_labels_pk"),
        sqlite_autoincrement=False,
    )
    op.create_index("dag_labels_by_dag_id_kind_value", "dag_labels", ["dag_id", "kind", "value"])
    op.create_table(
        "dag_versions",
        sa.Column("id", _ID, nullable=False),
        sa.Column("dag_id", _NAME, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("spec_hash", sa.Text(), nullable=False),
        sa.Column("source_hash", _NAME, nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["dag_id"], ["dags.dag_id"], name="dag_versions_dag_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="dag_versions_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("dag_versions_by_dag_id_number", "dag_versions", ["dag_id", "number"], unique=True)
    op.create_index("dag_versions_by_source_hash", "dag_versions", ["source_hash"])
    op.create_table(
        "errands",
        sa.Column("errand_id", _NAME, nullable=False),
        sa.Column("dag_id", _NAME),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.Column("answer", sa.Text()),
        sa.ForeignKeyConstraint(["dag_id"], ["dags.dag_id"], name="errands_dag_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("errand_id", name="errands_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "favorites",
        sa.Column("username", _NAME, nullable=False),
        sa.Column("dag_id", _NAME, nullable=False),
        sa.ForeignKeyConstraint(["dag_id"], ["dags.dag_id"], name="favorites_dag_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["username"], ["users.username"], name="favorites_username_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("username", "dag_id", name="favorites_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "runs",
        sa.Column("id", _ID, nullable=False),
        sa.Column("dag_id", _NAME, nullable=False),
        sa.Column("run_id", _NAME, nullable=False),
        sa.Column("run_type", _NAME, nullable=False),
        sa.Column("state", _NAME, nullable=False),
        sa.Column("version_id", _ID, nullable=False),
        sa.Column("logical_date", _MOMENT),
        sa.Column("data_interval_start", _MOMENT),
        sa.Column("data_interval_end", _MOMENT),
        sa.Column("run_after", _MOMENT, nullable=False),
        sa.Column("not_before", _MOMENT),
        sa.Column("queued_at", _MOMENT),
        sa.Column("start_date", _MOMENT),
        sa.Column("end_date", _MOMENT),
        sa.Column("conf", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("triggered_by", sa.Text(), nullable=False),
        sa.Column("triggering_user", sa.Text()),
        sa.Column("trigger_receipt", sa.Text()),
        sa.Column("backfill_id", _ID),
        sa.Column("clear_number", sa.Integer(), nullable=False),
        sa.Column("only_tasks", sa.Text()),
        sa.Column("partition_key", _NAME),
        sa.Column("partition_date", _MOMENT),
        sa.CheckConstraint("(state IN ('success', 'failed')) = (end_date IS NOT NULL)", name="runs_ended_when_final"),
        sa.ForeignKeyConstraint(["dag_id"], ["dags.dag_id"], name="runs_dag_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="runs_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("runs_by_dag_id_logical_date", "runs", ["dag_id", "logical_date"], unique=True)
    op.create_index("runs_by_dag_id_run_after", "runs", ["dag_id", "run_after"])
    op.create_index("runs_by_dag_id_run_id", "runs", ["dag_id", "run_id"], unique=True)
    op.create_index("runs_by_logical_date", "runs", ["logical_date"])
    op.create_index("runs_by_run_after", "runs", ["run_after"])
    op.create_index("runs_by_start_date", "runs", ["start_date"])
    op.create_index(
        "runs_by_state_dag_id_backfill_id_not_before", "runs", ["state", "dag_id", "backfill_id", "not_before"]
    )
    op.create_index("runs_by_version_id", "runs", ["version_id"])
    op.create_table(
        "asset_deliveries",
        sa.Column("event_id", _ID, nullable=False),
        sa.Column("dag_id", _NAME, nullable=False),
        sa.Column("partition_key", _NAME, server_default="", nullable=False),
        sa.Column("target", sa.Text()),
        sa.Column("mappers", sa.Text()),
        sa.Column("run", _ID),
        sa.ForeignKeyConstraint(["dag_id"], ["dags.dag_id"], name="asset_deliveries_dag_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["event_id"], ["asset_events.id"], name="asset_deliveries_event_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="asset_deliveries_run_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event_id", "dag_id", "partition_key", name="asset_deliveries_pk"),
        sqlite_autoincrement=False,
    )
    op.create_index(
        "asset_deliveries_by_dag_id_run_partition_key", "asset_deliveries", ["dag_id", "run", "partition_key"]
    )
    op.create_index("asset_deliveries_by_run", "asset_deliveries", ["run"])
    op.create_table(
        "deadlines",
        sa.Column("deadline_id", _NAME, nullable=False),
        sa.Column("run", _ID, nullable=False),
        sa.Column("version_id", _ID, nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("due_at", _MOMENT),
        sa.Column("missed", sa.Boolean(), nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.Column("updated_at", _MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="deadlines_run_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("deadline_id", name="deadlines_pk"),
        sqlite_autoincrement=False,
    )
    op.create_index("deadlines_by_missed_due_at", "deadlines", ["missed", "due_at"])
    op.create_index("deadlines_by_run", "deadlines", ["run"])
    op.create_table(
        "input_requests",
        sa.Column("run", _ID, nullable=False),
        sa.Column("task_id", _NAME, nullable=False),
        sa.Column("map_index", sa.Integer(), nullable=False),
        sa.Column("try_number", sa.Integer(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.Column("answer", sa.Text()),
        sa.Column("is_closed", sa.Boolean(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("body", sa.Text()),
        sa.Column("responded_at", _MOMENT),
        sa.Column("responded_by_user_id", _NAME),
        sa.Column("responded_by_user_name", _NAME),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="input_requests_run_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run", "task_id", "map_index", "try_number", name="input_requests_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "past_tries",
        sa.Column("run", _ID, nullable=False),
        sa.Column("task_id", _NAME, nullable=False),
        sa.Column("map_index", sa.Integer(), nullable=False),
        sa.Column("try_number", sa.Integer(), nullable=False),
        sa.Column("state", _NAME, nullable=False),
        sa.Column("max_tries", sa.Integer(), nullable=False),
        sa.Column("version_id", _ID, nullable=False),
        sa.Column("operator", _NAME, nullable=False),
        sa.Column("pool", _NAME, nullable=False),
        sa.Column("pool_slots", sa.Integer(), nullable=False),
        sa.Column("queue", _NAME, nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("scheduled_at", _MOMENT),
        sa.Column("queued_at", _MOMENT),
        sa.Column("start_date", _MOMENT),
        sa.Column("end_date", _MOMENT),
        sa.Column("rendered_map_index", sa.Text()),
        sa.Column("details", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="past_tries_run_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run", "task_id", "map_index", "try_number", name="past_tries_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "task_instances",
        sa.Column("run", _ID, nullable=False),
        sa.Column("task_id", _NAME, nullable=False),
        sa.Column("map_index", sa.Integer(), nullable=False),
        sa.Column("try_number", sa.Integer(), nullable=False),
        sa.Column("state", _NAME, nullable=False),
        sa.Column("max_tries", sa.Integer(), nullable=False),
        sa.Column("version_id", _ID, nullable=False),
        sa.Column("operator", _NAME, nullable=False),
        sa.Column("pool", _NAME, nullable=False),
        sa.Column("pool_slots", sa.Integer(), nullable=False),
        sa.Column("queue", _NAME, nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("scheduled_at", _MOMENT),
        sa.Column("queued_at", _MOMENT),
        sa.Column("start_date", _MOMENT),
        sa.Column("end_date", _MOMENT),
        sa.Column("rendered_map_index", sa.Text()),
        sa.Column("details", sa.Text(), nullable=False),
        sa.Column("rendered_fields", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="task_instances_run_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run", "task_id", "map_index", name="task_instances_pk"),
        sqlite_autoincrement=False,
    )
    op.create_index("task_instances_by_end_date", "task_instances", ["end_date"])
    op.create_index("task_instances_by_pool_run", "task_instances", ["pool", "run"])
    op.create_index("task_instances_by_start_date", "task_instances", ["start_date"])
    op.create_index(
        "task_instances_by_state_run",
        "task_instances",
        ["state", "run"],
        sqlite_where=sa.text("state != 'success'"),
        postgresql_where=sa.text("state != 'success'"),
    )
    op.create_table(
        "task_state",
        sa.Column("run", _ID, nullable=False),
        sa.Column("task_id", _NAME, nullable=False),
        sa.Column("map_index", sa.Integer(), nullable=False),
        sa.Column("key", _NAME, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("updated_at", _MOMENT, nullable=False),
        sa.Column("expires_at", _MOMENT),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="task_state_run_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run", "task_id", "map_index", "key", name="task_state_pk"),
        sqlite_autoincrement=False,
    )
    op.create_table(
        "xcoms",
        sa.Column("run", _ID, nullable=False),
        sa.Column("task_id", _NAME, nullable=False),
        sa.Column("map_index", sa.Integer(), nullable=False),
        sa.Column("key", _NAME, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("file", sa.Text()),
        sa.Column("timestamp", _MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="xcoms_run_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run", "task_id", "map_index", "key", name="xcoms_pk"),
        sqlite_autoincrement=False,
    )
