import subprocess
import sys

import pytest

from downwind.cli.main import main
from downwind.core.errors import Unusable
from downwind.core.remote import Ticket
from downwind.executors.celery.broker import Broker
from downwind.executors.celery.config import configuration
from downwind.settings import Settings
from tests.support.brokers import Redis
from tests.support.engine import clean_environment
from tests.support.servers import free_port


@pytest.fixture
def configure(tmp_path):
    def configure(broker_url="redis://127.0.0.1:1", more=None, **celery):
        given = {f"AIRFLOW__CELERY__{key.upper()}": text for key, text in (celery | {"broker_url": broker_url}).items()}
        return configuration(Settings({"DOWNWIND_HOME": str(tmp_path), **given, **(more or {})}))

    return configure


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"broker_url": ""}, "Set AIRFLOW__CELERY__BROKER_URL"),
        ({"broker_url": "sqs://id:SEKRET@"}, "must be that of Redis"),
        ({"broker_url": "redis://:SEKRET/x@127.0.0.1"}, "percent-encode"),
        ({"broker_url": "amqp://me:12/SEKRET@127.0.0.1"}, "percent-encode"),
        ({"extra_celery_config": "{SEKRET"}, "must be a JSON object"),
        ({"extra_celery_config": '{"worker_prefetch_multiplier": 4}'}, "cannot set worker_prefetch_multiplier"),
        ({"celery_config_options": "mine.CONFIG"}, "'mine.CONFIG', and the scheduler loads no code of yours"),
        ({"ssl_active": "True"}, "needs ssl_key and ssl_cert"),
        ({"ssl_active": "True", "ssl_mutual_tls": "False", "ssl_cacert": "no.pem"}, "no.pem, which"),
    ],
)
def test_a_setting_that_will_not_do_is_named(configure, settings, words):
    with pytest.raises(Unusable, match=words) as refusal:
        configure(**settings)
    assert "SEKRET" not in str(refusal.value)


def test_what_airflow_writes_and_what_users_add_is_taken(configure, tmp_path):
    (tmp_path / "airflow.cfg").write_text(
        "[celery]\n"
        "celery_config_options = airflow.providers.celery.executors.default_celery.DEFAULT_CELERY_CONFIG\n"
        "extra_celery_config = {{}}\n"
        "[celery_broker_transport_options]\n"
        "master_name = main\nsocket_timeout = 3\nretry_on_timeout = True\nvisibility_timeout =\n"
    )
    secret = {"AIRFLOW__CELERY_BROKER_TRANSPORT_OPTIONS__SENTINEL_KWARGS": '{"password": "SEKRET"}'}
    assert configure(more=secret)["broker_transport_options"] == {
        "master_name": "main",
        "socket_timeout": 3,
        "retry_on_timeout": True,
        "sentinel_kwargs": {"password": "SEKRET"},
        "ack_emulation": False,
        "socket_connect_timeout": 10,
    }
    assert "SEKRET" not in str(Settings(secret).worker_environment())
    assert configure(extra_celery_config='{"broker_heartbeat": 7}')["broker_heartbeat"] == 7


def test_a_broker_that_is_meant_for_the_tasks_is_not_used(configure, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "redis://127.0.0.1:2")
    assert Broker(configure()).app.connection_for_write().port == 1


@pytest.mark.usefixtures("redis")
def test_the_brokers_certificate_is_checked(configure, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True)
    options = {"port": str(port), "key-file": key, "cert-file": certificate, "ca-cert-file": certificate}
    with Redis(options={f"tls-{name}": value for name, value in options.items()}) as server:
        url = server.url.replace(f":{server.port}/", f":{port}/")
        with pytest.raises(Unusable, match="CERTIFICATE_VERIFY_FAILED"):
            Broker(configure(url.replace("redis:", "rediss:"))).publish(Ticket("launch", "token"), "default")
        files = {"ssl_key": str(key), "ssl_cert": str(certificate), "ssl_cacert": str(certificate)}
        Broker(configure(url, ssl_active="True", **files)).publish(Ticket("launch", "token"), "default")
        assert server.client().llen("downwind.default") == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("worker --umask 077", "--umask is not supported"),
        ("worker -D", "-D is not supported"),
        ("worker -c 0", "write a whole number from 1"),
        ("worker -q ,", "name a queue"),
    ],
)
def test_a_flag_that_will_not_do_is_named(words, said, capsys):
    with pytest.raises(SystemExit):
        main(["celery", *words.split()])
    assert said in capsys.readouterr().err


def test_flower_is_refused_by_name(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["celery", "flower", "--port", "5555"])
    assert "celery flower is not supported" in capsys.readouterr().err


def test_a_missing_extra_is_named(tmp_path):
    program = "import sys; sys.modules['celery'] = None; from downwind.cli.main import main; sys.exit(main())"
    env = clean_environment() | {"DOWNWIND_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program, "celery", "worker"], env=env, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith("downwind: CeleryExecutor needs Celery. Install")
