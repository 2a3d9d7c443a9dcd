import pytest

from downwind.sdk.discovery import Scanner
from downwind.worker.swaps import find_swap
from tests.delivery.sources import BUNDLES, ConfigMap, GitSync, config_list
from tests.support.engine import Engine
from tests.support.waiting import until

LAZY = """
    import os, time
    from pathlib import Path
    from airflow.sdk import DAG, task

    HERE = Path(__file__).resolve().parent

    with DAG("NAME", description="RELEASE") as dag:
        @task
        def slow():
            gate = Path(os.environ["SCRATCH"], "NAME")
            gate.with_suffix(".reached").touch()
            while not gate.exists():
                time.sleep(0.02)
            import only_in_RELEASE, shared
            return [only_in_RELEASE.WORD, shared.WORD, (HERE / "query.sql").read_text()]

        @task
        def after():
            import shared
            return [shared.WORD, dag.relative_fileloc]

        slow() >> after()
"""


def release(name, word):
    helper = f"WORD = {word!r}"
    dag = LAZY.replace("NAME", name).replace("RELEASE", word)
    return {f"{name}.py": dag, f"only_in_{word}.py": helper, "shared.py": helper, "query.sql": word}


@pytest.fixture(scope="module")
def tools(site):
    tools = {"synced": GitSync(site.home / "git"), "mapped": ConfigMap(site.home / "volume")}
    for name, tool in tools.items():
        tool.publish(release(name, "one"))
    site.env["AIRFLOW__CORE__DAGS_FOLDER"] = str(tools["synced"].dags)
    site.env[BUNDLES] = config_list(**{"dags-folder": {}}, volume={"path": str(tools["mapped"].dags)})
    site.start()
    return tools


@pytest.mark.parametrize(("name", "bundle"), [("synced", "dags-folder"), ("mapped", "volume")])
def test_a_task_keeps_its_tree_through_a_swap_and_the_next_gets_the_new_one(site, tools, name, bundle):
    site.wait_for_dag(name)
    run = site.trigger(name)
    until((site.scratch / f"{name}.reached").exists, lambda: site.output)

    for number in range(20):  # Most are deleted before, or while, they are copied.
        tools[name].publish(release(name, f"brief{number}"))
        assert not site.get(f"/dags/{name}")["is_stale"]
    tools[name].publish(release(name, "two"))
    until(lambda: site.get(f"/dags/{name}")["description"] == "two")
    (site.scratch / name).touch()

    assert run.wait().xcom("slow") == ["one", "one", "one"]
    assert run.xcom("after") == ["two", f"{name}.py"]
    dag = site.get(f"/dags/{name}")
    assert (dag["bundle_name"], dag["bundle_version"], run.record["bundle_version"]) == (bundle, None, None)
    assert (dag["relative_fileloc"], dag["fileloc"]) == (f"{name}.py", str(tools[name].dags / f"{name}.py"))
    assert [one["dag_id"] for one in site.get("/dags", bundle_name=bundle)["dags"]] == [name]
    assert not site.get("/importErrors")["import_errors"]


def test_without_room_for_a_copy_the_folder_is_used_in_place(new_engine):
    engine = new_engine()
    tool = GitSync(engine.home / "git")
    tool.publish(release("synced", "one"))
    (engine.scratch / "synced").touch()
    engine.env["AIRFLOW__CORE__DAGS_FOLDER"] = str(tool.dags)
    engine.env["AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_STORAGE_PATH"] = str(engine.scratch / "synced/not a folder")
    engine.start().wait_for_dag("synced")
    assert engine.trigger("synced").wait().xcom("slow") == ["one", "one", "one"]
    assert engine.output.count("is used in place, so a swap may disturb its tasks. NotADirectoryError") == 1


def test_only_what_these_tools_make_is_taken_for_a_swapped_folder(tmp_path):
    synced, mapped = GitSync(tmp_path / "git"), ConfigMap(tmp_path / "volume")
    for tool in (synced, mapped):
        tool.publish(release("d", "one"))
    (tmp_path / "link").symlink_to(tmp_path / "git")
    assert find_swap(tmp_path / "link/repo/dags").live == str(tmp_path / "link/repo")
    assert [find_swap(folder) for folder in (tmp_path / "link", synced.dags.resolve(), tmp_path / "no")] == [None] * 3
    assert list(Scanner(synced.root, True).scan("glob").files) == ["repo/dags/d.py"]
    (mapped.dags / "another volume").mkdir()
    assert find_swap(mapped.dags) is None


def test_commands_see_every_local_bundle_without_a_scheduler(tmp_path):
    engine, mapped = Engine(tmp_path), ConfigMap(tmp_path / "volume")
    mapped.publish(release("mapped", "one"))
    engine.write("plain.py", "from airflow.sdk import DAG\ndag = DAG('plain')")
    (engine.scratch / "mapped").touch()
    engine.env[BUNDLES] = config_list(**{"dags-folder": {}}, volume={"path": str(mapped.dags)})
    listed = engine.cli("dags", "list", "-B", "volume", "-o", "plain", "--columns", "dag_id,bundle_name")
    assert listed.stdout.split() == ["dag_id", "bundle_name", "mapped", "volume"], listed.stderr
    assert engine.cli("dags", "test", "mapped", "-B", "volume").returncode == 0
    assert "Choose from dags-folder, volume" in engine.cli("dags", "list", "-B", "other").stderr
