"""Loading DAG files: what is found, cluster policies, and descriptions that never vary."""

import os
import subprocess
import sys
import zipfile
from textwrap import dedent

import pytest

from downwind.core.spec import Placement
from downwind.sdk import config, policies
from downwind.sdk.dagbag import DagBag
from downwind.sdk.describe import describe
from downwind.sdk.loading import get_parsing_context, load_file, parsing_context, prepare_path
from downwind.sdk.refusals import Unsupported

HEADER = "from downwind import *\nfrom downwind.operators.empty import EmptyOperator\n"
ONE_TASK = "with DAG('one'):\n    EmptyOperator(task_id='a', retries=2)\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    def write_file(source, name="dags/flow.py"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(HEADER + dedent(source))
        return path

    monkeypatch.setenv("DOWNWIND_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "path", list(sys.path))
    config.reset()
    prepare_path(config.settings())
    yield write_file
    monkeypatch.undo()
    sys.modules.pop(policies.LOCAL_SETTINGS, None)
    policies.entry_points.cache_clear()
    config.reset()


def with_policy(write, policy, source=ONE_TASK):
    write(policy, "config/airflow_local_settings.py")
    return load_file(write(source))


def test_dags_are_found_by_name_or_by_their_block(write):
    path = write("""
        named = DAG("named")
        with DAG("block"): ...
        with DAG("hidden", auto_register=False): ...
        DAG("dropped")
        @dag
        def called(): ...
        called(), called()
        @asset(schedule=None)
        def table(): ...
    """)
    loaded = load_file(path)
    assert (sorted(loaded.dags), loaded.errors) == (["block", "called", "named", "table"], [])
    assert {dag.fileloc for dag in loaded.dags.values()} == {str(path)}


def test_an_unsound_dag_harms_no_other(write):
    loaded = load_file(
        write("""
        with DAG("loop"):
            a = EmptyOperator(task_id="a")
            a >> a
        with DAG("twice"): ...
        with DAG("twice"):
            EmptyOperator(task_id="a")
        with DAG("sound"): ...
    """)
    )
    assert sorted(loaded.dags) == ["sound", "twice"]
    assert "'loop': a >> a" in loaded.errors[0]
    assert "the id 'twice'" in loaded.errors[1]


def test_an_edit_of_the_same_size_is_seen_at_once(write):
    assert list(load_file(write("one = DAG('aaa')")).dags) == ["aaa"]
    assert list(load_file(write("one = DAG('bbb')")).dags) == ["bbb"]


def test_a_zip_may_bring_its_own_packages(write, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "bundle.zip", "w") as archive:
        archive.writestr("zipped_helpers/__init__.py", "NAME = 'zipped'")
        archive.writestr("zipped_flow.py", HEADER + "from zipped_helpers import NAME\nwith DAG(NAME): ...")
        archive.writestr("unrelated.py", "raise SystemExit")
    assert list(load_file(path).dags) == ["zipped"]


def test_the_parsing_context_lasts_for_its_block():
    with parsing_context("d", "t"):
        assert get_parsing_context() == ("d", "t")
    assert get_parsing_context() == (None, None)


def test_policies_change_skip_and_refuse(write):
    policy = """
        from downwind.sdk.exceptions import *
        def dag_policy(dag):
            if dag.dag_id == "skipped":
                raise AirflowClusterPolicySkipDag
            if dag.dag_id == "refused":
                raise AirflowClusterPolicyViolation("It needs tags.")
        def task_policy(task):
            task.retry_delay = 7
    """
    loaded = with_policy(write, policy, ONE_TASK + "a, b = DAG('skipped'), DAG('refused')")
    assert list(loaded.dags) == ["one"]
    assert describe(loaded.dags["one"]).tasks[0].retry_delay.seconds == 7
    assert loaded.errors == ["AirflowClusterPolicyViolation: It needs tags. (in the DAG 'refused')"]


def test_a_policy_sees_an_airflow_2_task_without_callbacks_as_none(write):
    policy = """
        def task_policy(task):
            if task.on_failure_callback is None:
                task.on_failure_callback = print
    """
    loaded = with_policy(write, policy, ONE_TASK.replace("'one'", "'one', schedule_interval=None"))
    assert "failure" in describe(loaded.dags["one"]).tasks[0].events


def test_packages_bring_policies_through_an_entry_point(write, tmp_path):
    source = """
        from downwind.sdk.policies import hookimpl
        @hookimpl
        def task_policy(task):
            task.queue = "packaged"
        def dag_policy(dag):
            raise AssertionError("It is not marked.")
    """
    write(source, "plugins/packaged_policy.py")
    (about := tmp_path / "plugins/packaged-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: packaged\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[airflow.policy]\n_ = packaged_policy\n")
    policies.entry_points.cache_clear()
    assert load_file(write(ONE_TASK)).dags["one"].get_task("a").queue == "packaged"


def test_the_mutation_hook_and_weight_strategies_may_go_by_try(write):
    hook = """
        def task_instance_mutation_hook(ti):
            if ti.try_number >= 1:
                ti.queue = "again"
    """
    source = """
        from downwind.sdk.weights import PriorityWeightStrategy
        class Fading(PriorityWeightStrategy):
            def get_weight(self, ti):
                return max(3 - ti.try_number, 1)
        with DAG("one"):
            EmptyOperator(task_id="a", weight_rule=Fading())
    """
    (spec,) = describe(with_policy(write, hook, source).dags["one"]).tasks
    assert (spec.queue, spec.priority_weight, spec.weight_rule) == ("default", 3, "absolute")
    assert spec.retry_placements == tuple(Placement("default_pool", 1, "again", weight) for weight in (2, 1))


def test_a_mutation_hook_that_needs_the_run_is_refused_by_name(write):
    loaded = with_policy(write, "def task_instance_mutation_hook(ti): ti.queue = ti.run_id")
    with pytest.raises(Unsupported, match=r"reading run_id .* in task_instance_mutation_hook"):
        describe(loaded.dags["one"])


def test_a_dag_bag_reports_each_broken_file(write, tmp_path):
    write(ONE_TASK, "dags/a.py")
    again, broken = write(ONE_TASK, "dags/b.py"), write("DAG('x', typo=1)", "dags/c.py")
    write("DAG(None)", "dags/ignored.py")
    (tmp_path / "dags/.airflowignore").write_text("ignored.py\n")
    bag = DagBag(include_examples=False)
    assert (bag.dag_ids, bag.size(), set(bag.import_errors)) == (["one"], 1, {str(again), str(broken)})
    assert "a.py" in bag.import_errors[str(again)]
    assert "typo" in bag.import_errors[str(broken)]


def test_a_doc_may_be_a_file_beside_the_dag(write, tmp_path):
    path = write("one = DAG('one', doc_md='about.md')")
    (tmp_path / "dags/about.md").write_text("# About")
    assert describe(load_file(path).dags["one"]).doc_md == "# About"


def python(path, *arguments, **environment):
    return subprocess.run(
        [sys.executable, path, *arguments], env=os.environ | environment, capture_output=True, text=True
    )


def test_every_parse_gives_the_same_bytes(write):
    path = write("""
        names = set("abcdefgh")
        assets = {Asset(name) for name in names}
        defaults = {"on_retry_callback": lambda _: None, "thing": object(), "names": names, "password": "hunter2"}
        with DAG("same", schedule=assets, tags=names, default_args=defaults, access_control={"role": names}) as made:
            last = EmptyOperator(task_id="last", outlets=assets)
            for name in names:
                with TaskGroup(name):
                    task(lambda: 1, task_id=name)() >> Label(name) >> last
        from downwind.core import wire
        from downwind.sdk.describe import describe
        print(wire.encode(describe(made)))
    """)
    first, second = (python(path, PYTHONHASHSEED=seed).stdout for seed in "12")
    assert first == second
    assert '"dag_id":"same"' in first
    assert "hunter2" not in first


def test_a_dag_file_can_be_its_own_command(write):
    path = write("""
        with DAG("own") as made:
            task(lambda ds: print("on", ds), task_id="good")() >> task(lambda: 1 / 0, task_id="bad")()
        made.cli()
    """)
    assert python(path, "tasks", "list").stdout == "bad\ngood\n"
    one = python(path, "tasks", "test", "good", "2024-03-04")
    assert (one.returncode, "on 2024-03-04" in one.stdout) == (0, True)
    assert python(path, "dags", "test").returncode == 1
