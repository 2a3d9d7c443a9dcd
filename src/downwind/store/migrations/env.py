"""Alembic runs this inside the transaction that `store.schema` has opened."""

from alembic import context

context.configure(**context.config.attributes, render_as_batch=True)
context.run_migrations()
