import email
import email.policy
import ssl
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from airflow.providers.smtp.hooks.smtp import SmtpHook
from airflow.providers.smtp.notifications.smtp import SmtpNotifier
from airflow.providers.smtp.operators.smtp import EmailOperator
from airflow.utils.email import send_email
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from downwind import DAG, task
from downwind.operators.email import BackendEmailOperator
from tests.support.servers import free_port

PLAIN = {"disable_ssl": True, "disable_tls": True, "from_email": "dags@example.invalid"}


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        html = message.get_body().get_content()
        sender, to, user = envelope.mail_from, envelope.rcpt_tos, session.auth_data
        self.append(SimpleNamespace(message=message, html=html, sender=sender, to=to, user=user))
        return "250 OK"


@pytest.fixture
def start(caplog):
    def start(**options):
        inbox = Inbox()
        inbox.port = free_port()
        running.append(Controller(inbox, "127.0.0.1", inbox.port, server_hostname="mail.invalid", **options))
        running[-1].start()
        return inbox

    caplog.set_level("ERROR", "mail.log")
    running = []
    yield start
    for controller in running:
        controller.stop()


@pytest.fixture
def inbox(start, connect):
    inbox = start()
    connect("smtp_default", conn_type="smtp", host="127.0.0.1", port=inbox.port, extra=PLAIN)
    return inbox


@pytest.fixture
def guarded(start, configure, connect, tmp_path):
    """A server in the settings that needs STARTTLS and a login, and has a certificate that nobody trusts."""
    key, name, now = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=mail.invalid"), datetime.now(UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1)).sign(key, None)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "tls.pem").write_bytes(private + certificate.public_bytes(pem))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "tls.pem")

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"open sesame", handled=False, auth_data=login.login)

    inbox = start(tls_context=tls, require_starttls=True, auth_required=True, authenticator=check)
    configure(AIRFLOW__SMTP__SMTP_HOST="127.0.0.1", AIRFLOW__SMTP__SMTP_PORT=inbox.port)
    connect("smtp_default", conn_type="smtp", login="me", password="open sesame")
    return inbox


def test_operator(run, inbox, tmp_path):
    (tmp_path / "body.html").write_text("<b>{{ dag.dag_id }} é</b>", "utf-8")
    (tmp_path / "données.csv").write_bytes(b"1,2")
    with DAG("d", template_searchpath=str(tmp_path)) as dag:
        EmailOperator(
            task_id="mail",
            to="a@example.invalid; b@example.invalid",
            cc=["c@example.invalid"],
            bcc="hidden@example.invalid",
            subject="Résumé of {{ task.task_id }}",
            html_content="body.html",
            files=[str(tmp_path / "données.csv")],
            custom_headers={"Reply-To": "help@example.invalid"},
        )
    assert run(dag).errors == {}
    [mail] = inbox
    assert (mail.sender, mail.message["Subject"], mail.html) == (PLAIN["from_email"], "Résumé of mail", "<b>d é</b>")
    assert [address.partition("@")[0] for address in mail.to] == ["a", "b", "c", "hidden"]
    assert "hidden" not in str(mail.message)
    assert mail.message["Reply-To"] == "help@example.invalid"
    assert [(part.get_filename(), part.get_content()) for part in mail.message.iter_attachments()] == [
        ("données.csv", b"1,2")
    ]


def test_notifier_says_which_task_failed(run, inbox):
    with DAG("d") as dag:
        task(task_id="breaks", on_failure_callback=SmtpNotifier(to="a@example.invalid"))(lambda: 1 / 0)()
    run(dag)
    [mail] = inbox
    assert "breaks" in mail.message["Subject"]
    assert "breaks" in mail.html


def test_hook(inbox):
    assert SmtpHook().test_connection()[0]
    with SmtpHook() as hook:
        hook.send_email_smtp(to="a@example.invalid", subject="s", html_content="h", dryrun=True)
        with pytest.raises(Exception, match="subject"):
            hook.send_email_smtp(to="a@example.invalid", html_content="h")
    assert inbox == []


def test_send_email_falls_back_on_the_connections_server(run, inbox):
    with DAG("d") as dag:
        task(task_id="breaks", email="on-call@example.invalid")(lambda: 1 / 0)()
    run(dag)
    assert [mail.to for mail in inbox] == [["on-call@example.invalid"]]


def test_an_untrusted_certificate_is_refused(guarded):
    with pytest.raises(ssl.SSLCertVerificationError):
        send_email("a@example.invalid", "s", "h")


def test_airflow_2s_operator_uses_the_settings_and_the_connections_login(run, guarded, configure):
    configure(AIRFLOW__EMAIL__SSL_CONTEXT="none", AIRFLOW__EMAIL__FROM_EMAIL="team@example.invalid")
    with DAG("d") as dag:
        BackendEmailOperator(task_id="mail", to=['"Roé, Jo" <jo@example.invalid>'], subject="s", html_content="h")
    assert run(dag).errors == {}
    [mail] = guarded
    assert (mail.user, mail.sender, mail.to) == (b"me", "team@example.invalid", ["jo@example.invalid"])
    assert mail.message["To"].addresses[0].display_name == "Roé, Jo"


def test_text_cannot_add_a_header(inbox):
    send_email("a@example.invalid", "one\nBcc: spy@example.invalid", "h")
    assert (inbox[0].message["Subject"], inbox[0].message["Bcc"]) == ("one Bcc: spy@example.invalid", None)
    with pytest.raises(ValueError, match="line break"):
        send_email("a@example.invalid\r\nRCPT TO:<spy@example.invalid>", "s", "h")


def test_another_backend(configure, tmp_path, monkeypatch):
    (tmp_path / "pigeon.py").write_text("sent = []\ndef send(to, subject, html, **more): sent.append((to, subject))")
    monkeypatch.syspath_prepend(tmp_path)
    configure(AIRFLOW__EMAIL__EMAIL_BACKEND="pigeon.send")
    send_email(["a@example.invalid", "b@example.invalid"], "s", "h")
    assert __import__("pigeon").sent == [("a@example.invalid, b@example.invalid", "s")]
