import os
import pickle
import subprocess
import sys
import venv
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pendulum
import pytest

from downwind import DAG, task
from downwind.operators.empty import EmptyOperator
from downwind.operators.environments import PackageIndexHook, write_python_script
from downwind.operators.virtualenv import _SERIALIZERS, ExternalPythonOperator, PythonVirtualenvOperator
from downwind.sdk.exceptions import AirflowException

MOMENT = datetime(2024, 3, 15, 6, 30, tzinfo=UTC)


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """An interpreter that has only the standard library."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    return str(folder / "bin" / "python")


@pytest.fixture
def wheels(tmp_path):
    """Options that install `parcel` from a folder, with no index."""
    with zipfile.ZipFile(tmp_path / "parcel-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("parcel.py", "CONTENT = 'delivered'\nclass Box: pass\n")
        wheel.writestr("parcel-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: parcel\nVersion: 1.0\n")
        wheel.writestr("parcel-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("parcel-1.0.dist-info/RECORD", "")
    return {"index_urls": [], "pip_install_options": ["--find-links", str(tmp_path)]}


@pytest.fixture
def uv(configure):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    configure(AIRFLOW__STANDARD__VENV_INSTALL_METHOD="uv", PATH=path, UV_OFFLINE="1", UV_NO_CACHE="1")


def test_a_bare_python_gets_arguments_and_the_plain_parts_of_the_context(run, bare):
    with DAG("d", params={"size": 5}) as dag:

        @task.external_python(python=bare, string_args=["one", 2], env_vars={"GREETING": "hello"}, inherit_env=False)
        def report(numbers, ds, logical_date, params, dag_run, **context):
            import os

            strings = globals()["virtualenv_string_args"]
            seen = [os.environ.get(name) for name in ("GREETING", "DOWNWIND_HOME")]
            return [sum(numbers), ds, logical_date.hour, params["size"], dag_run.conf, strings, seen, "ti" in context]

        report(task(task_id="each")(lambda x: x).expand(x=[1, 2]))
    found = run(dag, logical_date=MOMENT, conf={"a": 1}).values["report"]
    assert found == [3, "2024-03-15", 6, 5, {"a": 1}, ["one", "2"], ["hello", None], False]


def test_with_downwind_installed_it_has_variables_pendulum_and_the_dags_folder(run, tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "neighbour.py").write_text("NAME = 'next door'")
    with DAG("d") as dag:

        @task.external_python(python=sys.executable)
        async def report(moment):
            import neighbour

            from downwind.sdk.variable import Variable

            Variable.set("written", Variable.get("colour"))
            return [Variable.get("written"), moment.add(days=1).isoformat(), moment.timezone_name, neighbour.NAME]

        report(pendulum.datetime(2024, 3, 30, 12, tz="Europe/Paris"))
    found = run(dag, variables={"colour": "teal"}).values["report"]
    assert found == ["teal", "2024-03-31T12:00:00+02:00", "Europe/Paris", "next door"]


def test_endings(run, bare):
    def leave(code):
        raise SystemExit(code)

    def explode():
        raise KeyError("the cause")

    with DAG("d", default_args={"python": bare}) as dag:
        ExternalPythonOperator(task_id="skips", python_callable=leave, op_args=[5], skip_on_exit_code=5)
        ExternalPythonOperator(task_id="exits", python_callable=leave, op_args=[6])
        ExternalPythonOperator(task_id="raises", python_callable=explode)
        ExternalPythonOperator(task_id="unsendable", python_callable=leave, op_args=[lambda: 1])
        ExternalPythonOperator(task_id="nowhere", python_callable=explode, python="python3")
    result = run(dag)
    assert result.having("skipped") == {"skips"}
    assert "status 6" in result.errors["exits"]
    assert "KeyError: 'the cause'" in result.errors["raises"]
    assert "cannot be sent" in result.errors["unsendable"]
    assert "absolute path" in result.errors["nowhere"]


def test_branches(run, bare, uv):
    with DAG("d") as dag:

        @task.branch_external_python(python=bare)
        def external():
            return "a"

        @task.branch_virtualenv
        def virtual():
            import pendulum  # The worker's own packages count as the system's.

            return pendulum and "d"

        external() >> [EmptyOperator(task_id=name) for name in "ab"]
        virtual() >> [EmptyOperator(task_id=name) for name in "cd"]
    result = run(dag)
    assert (result.having("skipped"), result.errors) == ({"b", "c"}, {})


def unpack():
    import sys

    import parcel

    return [parcel.CONTENT, sys.prefix]


def test_equal_environments_are_made_once(run, tmp_path, wheels, uv):
    def box():
        import parcel

        return parcel.Box()

    (tmp_path / "needs.txt").write_text("# A comment\nparcel=={{ params.version }}\n")
    options = {"venv_cache_path": str(tmp_path / "cache"), "system_site_packages": False, **wheels}
    with DAG("d", default_args=options, template_searchpath=str(tmp_path), params={"version": "1.0"}) as dag:
        for name in ("first", "second"):
            PythonVirtualenvOperator(task_id=name, python_callable=unpack, requirements="needs.txt")
        PythonVirtualenvOperator(task_id="foreign", python_callable=box, requirements="needs.txt")
        PythonVirtualenvOperator(task_id="absent", python_callable=unpack, requirements=["parcel==2"])
    result = run(dag)
    [complete] = tmp_path.glob("cache/*/complete")
    assert result.values == dict.fromkeys(("first", "second"), ["delivered", str(complete.parent)])  # noqa: RUF024
    assert "Return plain values" in result.errors["foreign"]
    assert result.states["absent"] == "failed"


def test_pip_builds_an_environment_that_is_removed_afterwards(run, wheels, configure):
    configure(AIRFLOW__STANDARD__VENV_INSTALL_METHOD="pip")
    with DAG("d") as dag:
        task.virtualenv(requirements=["parcel"], **wheels)(unpack)()
    content, folder = run(dag).values["unpack"]
    assert content == "delivered"
    assert not Path(folder).exists()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"python_callable": lambda: 1}, "def"), ({"serializer": "json"}, "json"), ({"python_version": 3.1}, "string")],
)
def test_bad_arguments_are_named(options, complaint):
    with pytest.raises((ValueError, AirflowException), match=complaint):
        PythonVirtualenvOperator(**{"task_id": "t", "python_callable": unpack, **options})


def test_an_index_address_holds_its_login(connect):
    connect("index", conn_type="package_index", host="https://old@index.invalid/simple", login="me", password="a/b@c")
    assert PackageIndexHook("index").get_connection_url() == "https://me:a%2Fb%40c@index.invalid/simple"


def test_the_script_that_providers_run(tmp_path):
    call = {"args": [2], "kwargs": {"b": 3}}
    (tmp_path / "in").write_bytes(_SERIALIZERS["pickle"].dumps(call))
    source = {"python_callable": "add", "python_callable_source": "def add(a, b):\n    return {'sum': a + b}\n"}
    options = {"op_args": call["args"], "pickling_library": "pickle", "string_args_global": False}
    write_python_script(source | options, str(tmp_path / "script.py"))
    subprocess.run([sys.executable, "script.py", "in", "out", "none", "error"], cwd=tmp_path, check=True)
    assert pickle.loads((tmp_path / "out").read_bytes()) == {"sum": 5}
