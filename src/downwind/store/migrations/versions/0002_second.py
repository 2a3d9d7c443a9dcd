"""Receipts for what tasks write, and what a cluster needs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_MOMENT = sa.DateTime(timezone=True).with_variant(sa.BigInteger(), "sqlite")


def upgrade() -> None:
    op.add_column("leadership", sa.Column("standby_seen_at", _MOMENT))
    op.add_column("leadership", sa.Column("worker_key", sa.Text()))
    op.create_table(
        "leases",
        sa.Column("launch_id", _NAME, nullable=False),
        sa.Column("executor", sa.Text(), nullable=False),
        sa.Column("stage", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text()) for name in ("ticket", "holder", "log", "stop", "grant", "errand", "delay")),
        sa.Column("beats", _ID, nullable=False),
        sa.Column("mail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("launch_id", name="leases_pk"),
    )
    op.create_table(
        "receipts",
        sa.Column("id", _ID, nullable=False),
        sa.Column("receipt", _NAME, nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="receipts_pk"),
        sa.UniqueConstraint("receipt", name="receipts_receipt_unique"),
        sqlite_autoincrement=True,
    )
    op.add_column("dags", sa.Column("bundle_version", sa.Text()))
    op.add_column("dag_versions", sa.Column("file", sa.Text()))
    op.add_column("runs", sa.Column("pinned_file", sa.Text()))
    op.add_column("leadership", sa.Column("logs_archived_to", sa.BigInteger().with_variant(sa.Integer(), "sqlite")))
    op.create_index("runs_by_end_date", "runs", ["end_date"])
