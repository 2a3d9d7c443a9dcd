"""Old names of what now lives in a provider.

A row reads "old module: provider module, then the names taken from it". A word with a dot starts another module.
"""

# fmt: off
MOVED = {
    "hooks.dbapi": "common.sql.hooks.sql DbApiHook",
    "hooks.dbapi_hook": "common.sql.hooks.sql DbApiHook",
    "hooks.http_hook": "http.hooks.http HttpHook",
    "hooks.postgres_hook": "postgres.hooks.postgres PostgresHook",
    "hooks.sqlite_hook": "sqlite.hooks.sqlite SqliteHook",
    "operators.email": "smtp.operators.smtp EmailOperator",
    "operators.email_operator": "smtp.operators.smtp EmailOperator",
    "operators.http_operator": "http.operators.http SimpleHttpOperator",
    "operators.postgres_operator": "postgres.operators.postgres PostgresOperator",
    "providers.http.operators.http": "http.operators.http SimpleHttpOperator=HttpOperator",
}
