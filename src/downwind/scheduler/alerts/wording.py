"""A batch of alerts as one message, in each destination's format."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from html import escape

from downwind.core.alerts import Alert, Kind

SHOWN = 15
"""How many a message spells out. It counts the rest."""

_NAMES: dict[Kind, str] = {
    "run_failed": "failed run",
    "deadline_missed": "missed deadline",
    "sla_missed": "missed SLA",
    "import_error": "import error",
    "schedule_held": "held schedule",
    "long_wait": "long wait",
}


def for_webhook(batch: list[Alert]) -> dict[str, object]:
    text = _listed(batch, lambda alert: f"{alert.title}\n{alert.reason}\n{alert.link}", "\n\n")
    return {"summary": _summary(batch), "text": text, "alerts": batch}


def for_slack(batch: list[Alert]) -> dict[str, object]:
    """Escaping keeps an error's text from becoming a mention or a link."""

    def one(alert: Alert) -> str:
        title, reason = escape(alert.title, quote=False), escape(alert.reason, quote=False).replace("```", "'''")
        return f"*<{alert.link}|{title}>*\n```{reason}```"

    return {"text": _listed(batch, one, "\n"), "unfurl_links": False}


def for_email(batch: list[Alert]) -> tuple[str, str]:
    """The subject and the HTML."""

    def one(alert: Alert) -> str:
        link = f'<a href="{escape(alert.link)}">{escape(alert.title)}</a>'
        return f'{link}<pre style="white-space: pre-wrap">{escape(alert.reason)}</pre>'

    return f"[Downwind] {_summary(batch)}", _listed(batch, one, "<br>\n")


def _summary(batch: list[Alert]) -> str:
    if len(batch) == 1:
        return batch[0].title
    counts = Counter(alert.kind for alert in batch)
    return ", ".join(f"{count} {_NAMES[kind]}{'s' * (count > 1)}" for kind, count in counts.most_common())


def _listed(batch: list[Alert], spell: Callable[[Alert], str], joint: str) -> str:
    head = [_summary(batch)] if len(batch) > 1 else []
    tail = [f"And {len(batch) - SHOWN} more."] if len(batch) > SHOWN else []
    return joint.join([*head, *map(spell, batch[:SHOWN]), *tail])
