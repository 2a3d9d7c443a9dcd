"""SQL on PostgreSQL and SQLite. The official provider packages take the place of these once installed."""
