import json
import shlex
import subprocess

import pytest

from downwind.settings import SettingError, Settings
from tests.delivery.sources import BUNDLES, GIT, GitServer, Repository, config_list
from tests.support.waiting import until

TOKEN = "only-for-the-git-server"

PINNED = """
    import os, time
    from datetime import datetime
    from pathlib import Path
    from airflow.sdk import DAG, BaseOperator, task

    def told(context):
        import words
        Path(os.environ["SCRATCH"], context["run_id"] + ".told").write_text(words.WORD)

    class Defer(BaseOperator):
        def execute(self, context):
            import words
            self.defer(trigger=words.Say(), method_name="back")

        def back(self, context, event):
            return event

    @task
    def gate(run_id):
        while not Path(os.environ["SCRATCH"], "open").exists():
            time.sleep(0.02)

    @task
    def word():
        import words
        return words.WORD

    with DAG("pinned", on_success_callback=told):
        gate() >> [word(), Defer(task_id="defer"), word.override(task_id="of_RELEASE")()]

    with DAG("loose", disable_bundle_versioning=True):
        gate() >> word()

    with DAG("eager", rerun_with_latest_version=True):
        word()

    with DAG("daily", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 2), catchup=True):
        word()
"""
WORDS = """
    from airflow.triggers.base import BaseTrigger, TriggerEvent

    WORD = "RELEASE"

    class Say(BaseTrigger):
        def serialize(self):
            return "words.Say", {}

        async def run(self):
            yield TriggerEvent(WORD)
"""


def release(word, file="flows.py"):
    return {f"dags/{file}": PINNED.replace("RELEASE", word), "dags/words.py": WORDS.replace("RELEASE", word)}


def simple(dag_id):
    text = "from airflow.sdk import DAG, task\nwith DAG(ID):\n    @task\n    def word():\n        return ID\n    word()"
    return {f"{dag_id}.py": text.replace("ID", repr(dag_id))}


def wait_for_commit(site, dag_id, commit):
    def is_there():
        dag = site.request("GET", f"/dags/{dag_id}").json()
        return dag.get("bundle_version") == commit and not dag["is_stale"]

    until(is_there, lambda: f"{dag_id} at {commit}: {site.get('/importErrors')}\n{site.output}")


def fault(site, bundle):
    return "".join(one["stack_trace"] for one in site.get("/importErrors", bundle_name=bundle)["import_errors"])


@pytest.fixture(scope="module")
def server(site):
    with GitServer(site.home / "repositories", "robot", TOKEN) as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def repos(site, server):
    repos = {name: Repository(server.folder / name) for name in ("sales", "private")}
    repos["sales"].commit(release("one"))
    repos["private"].commit(simple("private"))
    sales = {
        "repo_url": str(repos["sales"].folder),
        "subdir": "dags",
        "view_url_template": "https://example.com/{version}",
    }
    site.env |= {
        BUNDLES: config_list(
            sales={"tracking_ref": "main", **sales}, private={"tracking_ref": "main", "git_conn_id": "vcs"}
        ),
        "AIRFLOW__DAG_PROCESSOR__REFRESH_INTERVAL": "0",
        "AIRFLOW__DAG_PROCESSOR__BUNDLE_REFRESH_CHECK_INTERVAL": "0.4",
        "no_proxy": "*",
    }
    site.start()
    return repos


def test_a_run_keeps_to_its_commit_until_a_user_moves_it(site, repos):
    repo = repos["sales"]
    wait_for_commit(site, "pinned", first := repo.git("rev-parse", "HEAD"))
    pinned, loose, eager = (site.trigger(name, dag_run_id=name) for name in ("pinned", "loose", "eager"))
    daily = site.wait_for_runs("daily", 2)
    for run in (pinned, loose):
        run.wait_for("gate", "running")

    repo.git("mv", "dags/flows.py", "dags/moved.py")
    wait_for_commit(site, "pinned", second := repo.commit(release("two", "moved.py")))
    fresh = site.trigger("pinned", dag_run_id="fresh")
    (site.scratch / "open").touch()

    for run, word, commit in ((pinned, "one", first), (fresh, "two", second)):
        assert run.wait().states == dict.fromkeys(("gate", "word", "defer", f"of_{word}"), "success")
        assert (run.xcom("word"), run.xcom("defer"), run.record["bundle_version"]) == (word, word, commit)
        told = site.scratch / f"{run.run_id}.told"
        assert until(lambda told=told: told.exists() and told.read_text()) == word
        [listed] = site.get("/dags/pinned/dagRuns", bundle_version=commit)["dag_runs"]
        [version] = listed["dag_versions"]
        assert (listed["dag_run_id"], version["bundle_name"], version["bundle_version"]) == (
            run.run_id,
            "sales",
            commit,
        )
        assert version["bundle_url"] == f"https://example.com/{commit}"
    assert (loose.wait().xcom("word"), loose.record["bundle_version"]) == ("two", None)

    assert (pinned.clear("word").wait().xcom("word"), pinned.record["bundle_version"]) == ("one", first)
    assert pinned.clear("word", run_on_latest_version=True).wait().xcom("word") == "two"
    assert (pinned.record["bundle_version"], pinned.states["of_two"]) == (second, "success")
    assert eager.wait().clear(run_on_latest_version=False).wait().xcom("word") == "one"
    assert eager.clear().wait().xcom("word") == "two"

    for run, latest, word in ((daily[0], False, "one"), (daily[1], None, "two")):
        dates = dict.fromkeys(("from_date", "to_date"), run.record["logical_date"])
        body = {"dag_id": "daily", "reprocess_behavior": "completed", "run_on_latest_version": latest, **dates}
        made = site.api("POST", "/backfills", body)
        until(lambda made=made: site.get(f"/backfills/{made['id']}")["completed_at"])
        assert (run.tasks["word"]["try_number"], run.xcom("word")) == (2, word)
    assert list((site.runner_home / ".downwind/bundles/sales/versions" / first / "dags").glob("flows.py"))


def test_a_token_is_in_no_log_or_command_and_a_server_that_refuses_deactivates_nothing(site, repos, server):
    assert "no repo_url, and there is no Connection 'vcs'" in until(lambda: fault(site, "private"))
    login = {"conn_type": "git", "host": f"http://{server.address}/private", "login": "robot", "password": TOKEN}
    site.api("POST", "/connections", {"connection_id": "vcs", **login})
    wait_for_commit(site, "private", repos["private"].git("rev-parse", "HEAD"))
    assert site.trigger("private").wait().xcom("word") == "private"
    assert not fault(site, "private")

    wait_for_commit(site, "private", commit := repos["private"].commit({"newer": ""}))
    revoked = {"conn_type": "git", "host": f"http://robot:{TOKEN}-old@{server.address}/private", "password": None}
    site.api("PATCH", "/connections/vcs", {"connection_id": "vcs", **revoked})
    said = until(lambda: fault(site, "private"))
    assert f"'private' cannot be fetched. Asking http://{server.address}/private for main failed" in said
    assert "Authentication failed" in said and said in site.output
    run = site.trigger("private").wait()
    lacks_commit = site.runner_home != site.home
    assert (run.state, run.record["bundle_version"]) == ("failed" if lacks_commit else "success", commit)
    if lacks_commit:
        until(lambda: "Authentication failed" in run.log("word"))
        assert run.log("word").startswith("Waiting for this worker to get the files of the bundle 'private'.")

    kept = [
        *(home / ".downwind/bundles" for home in (site.home, site.runner_home)),
        site.home / ".downwind/logs",
        site.home / "output.log",
    ]
    assert not subprocess.run(["grep", "-rlf", "-", *kept], input=TOKEN.encode(), capture_output=True).stdout
    commands = str(server.commands.copy())
    assert "remote-http" in commands and TOKEN not in commands


def test_old_checkouts_go_and_come_back_when_needed_even_with_the_repository_away(new_engine):
    engine = new_engine()
    repo, versions = Repository(engine.home / "repo"), engine.home / ".downwind/bundles/sales/versions"
    first = repo.commit(release("one"))
    bundle = {"tracking_ref": "main", "repo_url": str(repo.folder), "subdir": "dags", "refresh_interval": 0.3}
    engine.env[BUNDLES] = config_list(sales=bundle)
    times = {"INTERVAL": "0.2", "AGE_THRESHOLD": "0", "MIN_VERSIONS": "0"}
    engine.env |= {f"AIRFLOW__DAG_PROCESSOR__STALE_BUNDLE_CLEANUP_{name}": value for name, value in times.items()}
    engine.env["AIRFLOW__DAG_PROCESSOR__BUNDLE_REFRESH_CHECK_INTERVAL"] = "0"
    wait_for_commit(engine.start(), "pinned", first)
    run = engine.trigger("pinned").wait_for("gate", "running")

    wait_for_commit(engine, "pinned", repo.commit(release("two"), "--amend"))
    wait_for_commit(engine, "pinned", third := repo.commit(release("three"), "--amend"))
    until(lambda: {path.name for path in versions.iterdir()} == {first, third})
    run.mark("gate", "failed").wait()
    until(lambda: [path.name for path in versions.iterdir()] == [third])

    engine.kill()
    repo.folder.rename(engine.home / "away")
    (engine.scratch / "open").touch()
    engine.start()
    assert "does not appear to be a git repository" in until(lambda: fault(engine, "sales"))
    assert engine.cli("dags", "reserialize").returncode == 0
    assert not engine.get("/dags/pinned")["is_stale"]
    assert run.clear().wait().xcom("defer") == "one"
    (engine.home / "away").rename(repo.folder)
    until(lambda: not fault(engine, "sales"))


def test_a_tag_a_short_hash_and_ssh(new_engine):
    """The `ssh` here notes its arguments and key, and runs the server's command on this machine."""
    engine = new_engine()
    repo = Repository(engine.home / "repo")
    commits = {name: repo.commit({f"{name}/dag.py": simple(name)[f"{name}.py"]}) for name in ("hashed", "tagged")}
    repo.git("tag", "--annotate", "--message=First", "v1")
    repo.commit({"later": ""})
    (ssh := engine.scratch / "ssh").write_text(
        '#!/bin/sh\necho "$@" > "$SCRATCH/arguments"\nwhile [ $# -gt 1 ]; do\n'
        '[ "$1" = -i ] && cp -p "$2" "$SCRATCH/key"; shift; done\nexec sh -c "$1"\n'
    )
    ssh.chmod(0o755)
    extra = {"private_key": "a key", "ssh_port": 2222, "strict_host_key_checking": "yes"}
    engine.env |= {
        "PATH": f"{engine.scratch}:{engine.env['PATH']}",
        "AIRFLOW_CONN_DEPLOY": json.dumps({"conn_type": "git", "host": f"git@127.0.0.1:{repo.folder}", "extra": extra}),
        BUNDLES: config_list(
            hashed={"tracking_ref": commits["hashed"][:9], "repo_url": str(repo.folder)},
            tagged={"tracking_ref": "v1", "git_conn_id": "deploy", "subdir": "tagged"},
            typo={"tracking_ref": "mian", "repo_url": str(repo.folder)},
            astray={"tracking_ref": "main", "repo_url": str(repo.folder), "subdir": "dgas"},
        ),
    }
    engine.start()
    for name, commit in commits.items():
        wait_for_commit(engine, name, commit)
    assert "couldn't find remote ref mian" in until(lambda: fault(engine, "typo"))
    assert "has no subdir 'dgas'" in until(lambda: fault(engine, "astray"))
    arguments = shlex.split((engine.scratch / "arguments").read_text())
    assert {"-oPort=2222", "-oStrictHostKeyChecking=yes", "-oBatchMode=yes"} <= set(arguments)
    key = engine.scratch / "key"
    assert (key.read_text(), key.stat().st_mode & 0o777) == ("a key\n", 0o600)
    assert not engine.home.joinpath(arguments[arguments.index("-i") + 1]).exists()

    repo.git("tag", "--force", "v1")
    engine.component("scheduler").kill()  # Its successor does not wait out the five minutes of refresh_interval.
    wait_for_commit(engine, "tagged", repo.git("rev-parse", "HEAD"))


@pytest.mark.parametrize(
    ("entry", "kwargs", "named"),
    [
        ({"classpath": "airflow.providers.amazon.aws.bundles.s3.S3DagBundle"}, {}, "S3DagBundle is not supported"),
        ({"team_name": "a"}, {}, "team_name"),
        ({"name": "../up"}, {}, "the name '../up'"),
        ({}, {"submodules": True}, "submodules is not supported"),
        ({}, {"sparse_dirs": ["dags"]}, "sparse_dirs is not supported"),
        ({}, {"prune_dotgit_folder": False}, "prune_dotgit_folder is not supported"),
        ({}, {"branch": "main"}, "unknown field `branch`"),
        ({}, {"subdir": "../.."}, "subdir must be"),
        ({}, {"tracking_ref": "--all"}, "tracking_ref must be"),
        ({}, {"refresh_interval": "soon"}, "refresh_interval"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, entry, kwargs, named):
    kwargs = {"tracking_ref": "main", "repo_url": f"https://robot:{TOKEN}@example.com/dags", **kwargs}
    text = json.dumps([{"name": "sales", "classpath": GIT, "kwargs": kwargs, **entry}])
    with pytest.raises(SettingError, match=BUNDLES) as raised:
        Settings({"DOWNWIND_HOME": str(tmp_path), BUNDLES: text}).validate()
    assert named in str(raised.value) and TOKEN not in str(raised.value)
