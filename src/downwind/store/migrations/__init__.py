"""Alembic revisions. They are loaded only to upgrade an older database."""
