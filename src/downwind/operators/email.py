"""The `EmailOperator` of Airflow 2's core, which no provider takes the place of."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from downwind.operators import smtp
from downwind.sdk.email import send_email

if TYPE_CHECKING:
    from downwind.sdk.context import Context


class EmailOperator(smtp.EmailOperator):
    """Sends as `send_email` does: through the backend and server in the settings."""

    def execute(self, context: Context) -> None:
        sender: dict[str, Any] = {"from_email": self.from_email} if self.from_email else {}
        send_email(**smtp.parts_of(self), conn_id=self.conn_id, **sender)


BackendEmailOperator = EmailOperator
"""A name that tells it from the SMTP provider's."""
