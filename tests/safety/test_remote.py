"""What a ticket and a launch's token give, and what they do not."""

import http.client
import json
from datetime import UTC, datetime
from functools import partial
from random import Random

import pytest

from downwind.actions import remote
from downwind.api.operations import OPERATIONS
from downwind.api.routing import ANYONE
from downwind.core import wire
from downwind.core.asks import AnyAsk, AwaitNews, GetVariable, PushXCom
from downwind.core.messages import Ended, ErrandDone, Hello, Listed, Parsed, Progress, Request
from downwind.core.outcomes import Succeeded
from downwind.core.records import Stored
from downwind.core.remote import Answer, Claim, Letter
from downwind.core.spec import TaskSpec
from downwind.scheduler.turns import Scheduler
from downwind.settings.disks import PAUSE_NOTICE
from downwind.store import leases
from downwind.ui.gate import Gate
from tests.api import served
from tests.safety.noise import SEED, any_


class Site:
    """An API server, a scheduler that the test turns, and two launches on offer."""

    def __init__(self, api):
        self.api, self.stranger = api, served.Client(api.url).http
        api.dag("d", tasks=(TaskSpec(task_id="a"), TaskSpec(task_id="b")))
        api.ok("POST", "/variables", {"key": "k", "value": "hush"})
        self.run = api.trigger("d")
        self.scheduler = Scheduler(api.database, fence=0)
        self.scheduler.turn([Hello("worker")])
        with api.database.read() as tx:
            self.mine, self.other = sorted(leases.every(tx), key=lambda lease: lease.log)

    def post(self, call, body):
        return self.stranger.post(f"{self.api.url}/execution/{call}", wire.encode(body))

    def exchange(self, *letters):
        reply = self.post("exchange", letters)
        assert reply.ok, reply.text
        return wire.decode(reply.content, list[Answer])

    def claim(self, lease, token, ticket=None):
        return self.exchange(Letter(lease.launch_id, token, Claim(ticket or lease.ticket, "far")))[0].grant

    def say(self, lease, token, body, **more):
        return self.exchange(Letter(lease.launch_id, token, requests=[Request(1, body)], **more))[0]

    def reads(self, lease, token):
        answer = self.say(lease, token, GetVariable("k"))
        assert answer.is_void == (not answer.replies)
        return not answer.is_void

    def renews(self, lease, token):
        return self.post("heartbeat", {lease.launch_id: token}).json().get("renewed") == [lease.launch_id]


@pytest.fixture
def new_site(tmp_path, monkeypatch):
    monkeypatch.setattr(served, "server", partial(served.server, front=Gate))
    made = []

    def make(database_url=None):
        made.append(served.Served(tmp_path, database_url, {"AIRFLOW__CORE__EXECUTOR": "CeleryExecutor"}))
        return Site(made[0])

    yield make
    for site in made:
        site.close()


def test_a_ticket_wins_one_claim_and_a_token_lasts_as_long_as_its_launch(new_site):
    site = new_site()
    mine, other = site.mine, site.other
    assert not site.reads(mine, mine.ticket) and not site.renews(mine, mine.ticket)
    assert not site.claim(mine, "token", ticket="guess") and not site.claim(other, "token", ticket=mine.ticket)
    assert site.claim(mine, "token").launch.instance.task_id == "a"
    assert not site.claim(mine, "second") and site.claim(other, "theirs")

    assert site.reads(mine, "token") and site.renews(mine, "token")
    for lease, token in ((other, "token"), (mine, "theirs"), (mine, "second"), (mine, mine.ticket), (mine, "")):
        assert not site.reads(lease, token) and not site.renews(lease, token)
    with site.api.database.read() as tx:
        assert not {"token", mine.ticket} & set(leases.find(tx, [mine.launch_id])[mine.launch_id])

    ended = Request(1, Ended(Succeeded(), datetime.now(UTC)), launch_id=other.launch_id)
    site.exchange(Letter(mine.launch_id, "token", requests=[ended], is_last=True))
    assert not site.reads(mine, "token") and not site.renews(mine, "token") and not site.claim(mine, "token")
    site.scheduler.turn([])
    assert site.api.states(site.run) == {"a": "success", "b": "running"}


def test_a_launchs_token_and_a_users_are_of_no_use_in_each_others_place(new_site):
    site = new_site()
    site.claim(site.mine, "token")
    for token in ("token", f"{site.mine.launch_id}:token", site.other.ticket):
        client = served.Client(site.api.url, token)
        for operation in [one for one in OPERATIONS if one.needs != ANYONE and "{" not in one.path]:
            assert client.status(operation.method, operation.path, {}) == 401, operation.name
        page = client.http.get(f"{site.api.url}/dags", cookies={"downwind_session": token}, allow_redirects=False)
        assert page.headers["Location"].startswith("/login")

    api_token = site.api.ok("POST", "/auth/users/admin/tokens", {"name": "ci"})["token"]
    for token in (site.api.http.headers["Authorization"].split()[1], api_token):
        site.stranger.headers["Authorization"] = f"Bearer {token}"
        assert not site.reads(site.mine, token) and not site.renews(site.mine, token)
        assert not site.claim(site.other, token, ticket=token)


def test_a_worker_writes_its_own_log_and_names_no_file(new_site):
    site = new_site()
    mine, logs = site.mine, site.api.settings.logs_folder
    site.claim(mine, "token")
    site.exchange(*(Letter(name, "token", log=b"text\n") for name in (mine.launch_id, site.other.launch_id, "../x")))
    assert {path: path.read_text() for path in logs.parent.rglob("*.log")} == {logs / mine.log: "text\n"}
    assert (logs / mine.log).stat().st_mode & 0o077 == 0

    file = Stored(file="anothers.json")
    for body in (
        PushXCom("d", "r", "a", -1, "k", file),
        Ended(Succeeded({"k": file}), datetime.now(UTC)),
        Parsed("d.py", "source"),
        Listed(()),
        ErrandDone("anothers"),
    ):
        assert site.say(mine, "token", body).replies[0].refusal[0] == "Invalid"


def test_a_long_log_pauses_while_the_disk_is_nearly_full(new_site, monkeypatch):
    site, is_full = new_site(), [False, True, True]
    monkeypatch.setattr(remote, "is_nearly_full", lambda _: is_full.pop())
    site.claim(site.mine, "token")
    for text in (b"x" * 600_000, b"x" * 600_000, b"dropped", b"dropped too", b"kept"):
        site.exchange(Letter(site.mine.launch_id, "token", log=text))
    log = (site.api.settings.logs_folder / site.mine.log).read_text()
    assert (log.count("x"), log.lstrip("x")) == (1_200_000, f"\n{PAUSE_NOTICE}\nkept")


def test_a_stranger_is_read_little_and_fails_nothing(new_site, database_url):
    site = new_site(database_url)
    assert site.exchange(Letter("\0", "token"))[0].is_void
    assert site.post("heartbeat", {"\0": "token"}).json() == {"void": ["\0"]}
    assert site.post("heartbeat", dict.fromkeys(map(str, range(70_000)), "")).status_code == 400

    def status(headers, begun=b""):
        connection = http.client.HTTPConnection(site.api.url.removeprefix("http://"), timeout=30)
        connection.putrequest("POST", "/execution/exchange")
        for header in headers.items():
            connection.putheader(*header)
        connection.endheaders(begun)
        with connection.getresponse() as reply:
            return reply.status

    assert status({"Content-Length": 2 << 20}) == 401
    assert status({"Content-Length": 2, "Transfer-Encoding": "chunked"}, b"3\r\n[] \r\n") in (400, 413)


def test_what_the_scheduler_could_not_store_is_not_left_for_it(new_site):
    site = new_site()
    assert (
        site.post("exchange", [Letter(site.mine.launch_id, "token", Claim(site.mine.ticket, "\0"))]).status_code == 400
    )
    site.claim(site.mine, "token")
    deep = Request(1, Progress(rendered_fields={"a": json.loads("[" * 300 + "]" * 300)}))
    assert site.post("exchange", [Letter(site.mine.launch_id, "token", requests=[deep])]).status_code == 400


def test_one_tasks_bad_question_spoils_no_other_letter(new_site, database_url):
    site, random = new_site(database_url), Random(SEED)
    site.claim(site.mine, "token")
    site.claim(site.other, "theirs")
    sound = Letter(site.other.launch_id, "theirs", requests=[Request(1, GetVariable("k"))])
    for number in range(0, 200, 10):
        bodies = [any_(random.choice([AnyAsk, AnyAsk, AwaitNews]), random) for _ in range(10)]
        noise = Letter(site.mine.launch_id, "token", requests=[Request(*one) for one in enumerate(bodies, number)])
        assert bytes(site.exchange(noise, sound)[1].replies[0].unwrap()) == b'"hush"'
