"""Waiting on another DAG: look, and look again when there is news of it."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar
from urllib.parse import quote

from downwind.core.asks import AwaitNews
from downwind.core.records import Watch
from downwind.operators.polling import off_loop
from downwind.sdk import channel
from downwind.sdk.config import settings

T = TypeVar("T")


async def on_news(look: Callable[[], T | None], watch: Callable[[datetime], Watch], interval: float) -> T:
    """The first true value that `look` returns. States that end nothing make no news, hence the interval."""
    while True:
        since = datetime.now(UTC)
        if found := await off_loop(look):
            return found
        await channel.current().ask_async(AwaitNews(await off_loop(lambda: watch(since)), interval))  # noqa: B023


def page_of(dag_id: str, run_id: str | None = None) -> str:
    page = f"{settings().base_url}/dags/{quote(dag_id, safe='')}"
    return f"{page}/runs/{quote(run_id, safe='')}" if run_id else page
