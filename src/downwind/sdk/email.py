"""Sending email, through the backend in `[email] email_backend`, which is SMTP unless changed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from downwind.sdk.config import conf, settings
from downwind.sdk.connection import Connection
from downwind.sdk.exceptions import AirflowException, AirflowNotFoundException
from downwind.sdk.masking import mask_secret

if TYPE_CHECKING:
    from email.message import Message
    from email.mime.multipart import MIMEMultipart
    from smtplib import SMTP

Addresses = str | Iterable[str]


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    ssl: bool
    starttls: bool
    verify: bool
    timeout: float
    retries: int
    sender: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    """For OAuth 2, in place of a password."""

    @classmethod
    def of_connection(cls, connection: Connection) -> MailServer:
        extra = connection.extra_dejson
        if extra.get("ssl_context") not in (None, "default", "none"):
            raise AirflowException(f"The ssl_context of connection {connection.conn_id!r} must be default or none.")

        def wanted(opposite: str) -> bool:
            return str(extra.get(opposite)).lower() not in ("true", "1")

        return cls(
            host=connection.host or "localhost",
            port=connection.port or 0,
            ssl=wanted("disable_ssl"),
            starttls=wanted("disable_tls"),
            verify=extra.get("ssl_context") != "none",
            timeout=float(extra.get("timeout", 30)),
            retries=int(extra.get("retry_limit", 5)),
            sender=extra.get("from_email"),
            user=connection.login,
            password=connection.password,
            token=extra.get("access_token"),
        )

    @classmethod
    def of_settings(cls, conn_id: str | None) -> MailServer:
        """The one in `[smtp]`, with the connection's login. While `[smtp]` names no server, the connection's own."""
        given = settings()
        server = cls(
            host=given.smtp_host,
            port=given.smtp_port,
            ssl=given.smtp_ssl,
            starttls=given.smtp_starttls,
            verify=given.email_ssl_context == "default",
            timeout=given.smtp_timeout,
            retries=given.smtp_retry_limit,
            sender=given.smtp_mail_from,
            user=conf.get("smtp", "smtp_user", fallback=None),
            password=conf.get("smtp", "smtp_password", fallback=None),
        )
        if server.password:
            mask_secret(server.password)
        try:
            connection = Connection.get(conn_id) if conn_id else None
        except AirflowNotFoundException:
            connection = None
        if connection and connection.host and (server.host, server.port) == ("localhost", 25):
            own = cls.of_connection(connection)
            return replace(own, sender=own.sender or given.email_from or server.sender)
        if connection and connection.login:
            return replace(server, user=connection.login, password=connection.password)
        return server

    def connect(self) -> SMTP:
        """A client that has logged in. Only hang-ups before any message are tried again, so none is sent twice."""
        from smtplib import SMTPServerDisconnected

        for _ in range(self.retries):
            try:
                return self._log_in()
            except SMTPServerDisconnected:
                continue
        return self._log_in()

    def _log_in(self) -> SMTP:
        import smtplib
        import ssl

        tls = ssl.create_default_context() if self.verify and (self.ssl or self.starttls) else None
        if self.ssl:
            client: SMTP = smtplib.SMTP_SSL(self.host, self.port, timeout=self.timeout, context=tls)
        else:
            client = smtplib.SMTP(self.host, self.port, timeout=self.timeout)
        try:
            if self.starttls and not self.ssl:
                client.starttls(context=tls)
            client.ehlo_or_helo_if_needed()
            if self.token:
                bearer = f"user={self.user or self.sender}\1auth=Bearer {self.token}\1\1"
                client.auth("XOAUTH2", lambda challenge=None: bearer)
            elif self.user and self.password:
                client.login(self.user, self.password)
        except BaseException:
            client.close()
            raise
        return client

    def send(self, sender: str, recipients: str | list[str], message: Message) -> None:
        with self.connect() as client:
            client.sendmail(sender, recipients, message.as_string())


def send_email(
    to: Addresses,
    subject: str,
    html_content: str,
    files: list[str] | None = None,
    dryrun: bool = False,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str | None = None,
    custom_headers: Mapping[str, Any] | None = None,
    **kwargs: Any,
) -> None:
    given = settings()
    backend = conf.getimport("email", "email_backend") if given.email_backend else send_email_smtp
    options = {"files": files, "dryrun": dryrun, "cc": cc, "bcc": bcc, "custom_headers": custom_headers}
    options |= {"mime_subtype": mime_subtype, "mime_charset": mime_charset, "conn_id": conn_id or given.email_conn_id}
    backend(
        ", ".join(get_email_address_list(to)),
        subject,
        html_content,
        **{"from_email": given.email_from, **options, **kwargs},
    )


def send_email_smtp(
    to: Addresses,
    subject: str,
    html_content: str,
    files: list[str] | None = None,
    dryrun: bool = False,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str | None = "smtp_default",
    from_email: str | None = None,
    custom_headers: Mapping[str, Any] | None = None,
    **kwargs: Any,
) -> None:
    server = MailServer.of_settings(conn_id)
    # `[smtp] smtp_mail_from` comes first, as in Airflow, but not while it is the placeholder.
    sender = (from_email if server.sender == type(settings()).smtp_mail_from.default else None) or server.sender or ""
    message, recipients = build_mime_message(
        sender, to, subject, html_content, files, cc, bcc, mime_subtype, mime_charset, custom_headers
    )
    if not dryrun:
        server.send(sender, recipients, message)


def send_mime_email(
    e_from: str, e_to: str | list[str], mime_msg: Message, conn_id: str | None = "smtp_default", dryrun: bool = False
) -> None:
    if not dryrun:
        MailServer.of_settings(conn_id).send(e_from, e_to, mime_msg)


def build_mime_message(
    mail_from: str | None,
    to: Addresses,
    subject: str,
    html_content: str,
    files: list[str] | None = None,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    custom_headers: Mapping[str, Any] | None = None,
) -> tuple[MIMEMultipart, list[str]]:
    """The message, and everyone that it goes to."""
    from email.mime.application import MIMEApplication
    from email.mime.multipart import MIMEMultipart
    from email.mime.text import MIMEText
    from email.utils import formatdate

    direct, copied, hidden = (get_email_address_list(addresses or ()) for addresses in (to, cc, bcc))
    message = MIMEMultipart(mime_subtype)
    headers = {
        "Subject": " ".join(subject.splitlines()),
        "From": _address_header([mail_from] if mail_from else []),
        "To": _address_header(direct),
        "CC": _address_header(copied),
        "Date": formatdate(localtime=True),
    }
    for name, value in (headers | dict(custom_headers or {})).items():
        if value:
            message[_one_line(name)] = _one_line(str(value))
    message.attach(MIMEText(html_content, "html", mime_charset))
    for path in map(Path, files or ()):
        part = MIMEApplication(path.read_bytes(), Name=_one_line(path.name))
        part.add_header("Content-Disposition", "attachment", filename=path.name)
        part["Content-ID"] = f"<{path.name}>"
        message.attach(part)
    return message, [*direct, *copied, *hidden]


def get_email_address_list(addresses: Addresses) -> list[str]:
    """From a list, or a string with commas or semicolons between the addresses."""
    items = re.findall(r'(?:"[^"]*"|[^,;])+', addresses) if isinstance(addresses, str) else list(addresses)
    if not all(isinstance(item, str) for item in items):
        raise TypeError(f"Email addresses must be strings, but these are {items!r}.")
    return [_one_line(item.strip()) for item in items if item.strip()]


def _address_header(addresses: list[str]) -> str:
    """Only a name may be encoded. An encoded address is one that no server can read."""
    from email.utils import formataddr, parseaddr

    return ", ".join(text if text.isascii() else formataddr(parseaddr(text)) for text in addresses)


def _one_line(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise ValueError(f"An email's header cannot hold a line break, as {text!r} does.")
    return text
