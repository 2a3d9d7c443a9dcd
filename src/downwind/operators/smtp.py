"""Tasks and notifiers that send email. The official SMTP provider takes the place of these once installed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from downwind.sdk.config import settings
from downwind.sdk.email import Addresses, MailServer, build_mime_message
from downwind.sdk.exceptions import AirflowException, AirflowNotFoundException
from downwind.sdk.hook import BaseHook
from downwind.sdk.notifier import BaseNotifier
from downwind.sdk.operator import BaseOperator
from downwind.sdk.refusals import Unsupported

if TYPE_CHECKING:
    from downwind.sdk.connection import Connection
    from downwind.sdk.context import Context

_PARTS = ("to", "subject", "html_content", "files", "cc", "bcc", "mime_subtype", "mime_charset", "custom_headers")
_NOTICE = {
    "subject": "[Downwind] {{ dag.dag_id }}{% if ti %}.{{ ti.task_id }} is {{ ti.state }}{% endif %} in {{ run_id }}",
    "html_content": "<p>DAG {{ dag.dag_id | e }}, run {{ run_id | e }}.</p>{% if ti %}"
    "<p>Task {{ ti.task_id | e }} is {{ ti.state }} after try {{ ti.try_number }}. "
    '<a href="{{ ti.log_url | e }}">Log</a>'
    "</p>{% endif %}{% if exception is defined and exception %}<pre>{{ exception | e }}</pre>{% endif %}",
}


class SmtpHook(BaseHook):
    """The mail server of a connection or, if there is no `smtp_default`, that of the `[smtp]` settings."""

    conn_name_attr = "smtp_conn_id"
    default_conn_name = "smtp_default"
    conn_type = "smtp"
    hook_name = "SMTP"

    def __init__(self, smtp_conn_id: str = default_conn_name, auth_type: str = "basic") -> None:
        super().__init__()
        self.smtp_conn_id = smtp_conn_id
        self.auth_type = auth_type

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Each message has a connection of its own, so nothing is left to close."""

    def get_conn(self) -> Self:
        return self

    @cached_property
    def smtp_connection(self) -> Connection | None:
        try:
            return self.get_connection(self.smtp_conn_id)
        except AirflowNotFoundException:
            if self.smtp_conn_id != self.default_conn_name:
                raise
            return None

    @cached_property
    def _server(self) -> MailServer:
        if not self.smtp_connection:
            return MailServer.of_settings(None)
        server = MailServer.of_connection(self.smtp_connection)
        if self.smtp_connection.extra_dejson.get("auth_type", self.auth_type) == "oauth2" and not server.token:
            raise Unsupported(
                "fetching an OAuth 2 token for SMTP by itself",
                f"Put an access_token in connection {self.smtp_conn_id!r}, or run `downwind providers add smtp`.",
            )
        return server

    @property
    def from_email(self) -> str | None:
        return self._server.sender

    def template(self, part: str) -> str | None:
        """The text of the file that the connection names for the `subject` or the `html_content`."""
        path = self.smtp_connection and self.smtp_connection.extra_dejson.get(f"{part}_template")
        return Path(path).read_text("utf-8-sig").strip() if path else None

    def send_email_smtp(
        self,
        *,
        to: Addresses,
        subject: str | None = None,
        html_content: str | None = None,
        from_email: str | None = None,
        dryrun: bool = False,
        **kwargs: Any,
    ) -> None:
        """Also takes `files`, `cc`, `bcc`, `mime_subtype`, `mime_charset` and `custom_headers`."""
        sender = self._required("from_email", from_email or self.from_email)
        message, recipients = build_mime_message(
            sender,
            to,
            self._required("subject", subject or self.template("subject")),
            self._required("html_content", html_content or self.template("html_content")),
            **{name: value for name, value in kwargs.items() if name in _PARTS},
        )
        if not dryrun:
            self._server.send(sender, recipients, message)
            self.log.info("Sent an email to %s", ", ".join(recipients))

    def _required(self, name: str, value: str | None) -> str:
        if not value:
            raise AirflowException(f"The email has no {name}. Pass one, or set it in connection {self.smtp_conn_id!r}.")
        return value

    def test_connection(self) -> tuple[bool, str]:
        try:
            self._server.connect().quit()
        except Exception as error:
            return False, str(error)
        return True, "Connection successfully tested"


class EmailOperator(BaseOperator):
    """Sends an email through an SMTP connection. `html_content` may name a templated `.html` file."""

    template_fields: Sequence[str] = (*_PARTS, "from_email", "conn_id")
    template_fields_renderers = {"html_content": "html"}  # noqa: RUF012
    template_ext: Sequence[str] = (".html",)
    ui_color = "#e6faf9"

    def __init__(
        self,
        *,
        to: Addresses,
        subject: str | None = None,
        html_content: str | None = None,
        from_email: str | None = None,
        files: list[str] | None = None,
        cc: Addresses | None = None,
        bcc: Addresses | None = None,
        mime_subtype: str = "mixed",
        mime_charset: str = "utf-8",
        conn_id: str | None = None,
        custom_headers: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        _keep(self, locals())
        self.from_email = from_email
        self.conn_id = conn_id

    def execute(self, context: Context) -> None:
        _send(self, SmtpHook(self.conn_id or SmtpHook.default_conn_name), context, {})


class SmtpNotifier(BaseNotifier):
    """A callback that sends an email. Without a subject or content, it says which task ended and how."""

    template_fields: Sequence[str] = (*_PARTS, "from_email", "smtp_conn_id")

    def __init__(
        self,
        to: Addresses,
        from_email: str | None = None,
        subject: str | None = None,
        html_content: str | None = None,
        files: list[str] | None = None,
        cc: Addresses | None = None,
        bcc: Addresses | None = None,
        mime_subtype: str = "mixed",
        mime_charset: str = "utf-8",
        custom_headers: dict[str, Any] | None = None,
        smtp_conn_id: str | None = None,
        auth_type: str = "basic",
        *,
        template: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if template and html_content is None:
            html_content = Path(template).read_text("utf-8-sig")
        _keep(self, locals())
        self.from_email = from_email
        self.smtp_conn_id = smtp_conn_id
        self.auth_type = auth_type

    def notify(self, context: Context) -> None:
        _send(self, SmtpHook(self.smtp_conn_id or settings().email_conn_id, self.auth_type), context, _NOTICE)


send_smtp_notification = SmtpNotifier


def _keep(sender: object, arguments: Mapping[str, Any]) -> None:
    for name in _PARTS:
        setattr(sender, name, arguments[name])


def parts_of(sender: object) -> dict[str, Any]:
    return {name: getattr(sender, name) for name in _PARTS}


def _send(sender: EmailOperator | SmtpNotifier, hook: SmtpHook, context: Context, defaults: Mapping[str, str]) -> None:
    parts = parts_of(sender)
    for name in ("subject", "html_content"):
        if parts[name] is None and (template := hook.template(name) or defaults.get(name)):
            parts[name] = sender.render_template(template, context, sender.get_template_env(context.get("dag")))
    hook.send_email_smtp(**parts, from_email=sender.from_email)
