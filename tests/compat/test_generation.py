import zipfile

import pytest

from downwind.compat.generation import of_file, of_folder
from downwind.compat.pins import pinned
from downwind.sdk.generation import judge
from downwind.sdk.loading import load_file

pytestmark = pytest.mark.usefixtures("home")


def verdict(path):
    return judge(of_file(path)).only_valid_in


@pytest.mark.parametrize(
    "source",
    [
        "from airflow.operators.bash_operator import BashOperator",
        "from airflow.operators import dummy_operator",
        "import airflow.contrib.sensors.file_sensor",
        "from airflow.utils.dates import days_ago",
        "from airflow.datasets import Dataset",
        "DAG('d', schedule_interval=None)",
        "@dag(timetable=every_day)\ndef d(): ...",
        "from airflow.sdk import DAG\nDAG('d', schedule_interval='@daily')",
        "def f(**context):\n    print(context['execution_date'])",
        "def f():\n    return get_current_context()['next_ds']",
        "BashOperator(bash_command='echo {{ macros.ds_add(yesterday_ds, 1) }}')",
        "with DAG('d'):\n    BashOperator(bash_command=f'{tool} {{{{ execution_date.year }}}}')",
        "def f(execution_date, **_): ...\nPythonOperator(python_callable=f)",
        "@task\ndef f(prev_ds): ...\nf()",
        "\ufeff# é\r\nfrom airflow.operators.dummy import DummyOperator\r\n",
    ],
)
def test_only_airflow_2_has(write, source):
    assert verdict(write("dags/d.py", source)) == 2


@pytest.mark.parametrize(
    "source",
    [
        "from airflow.sdk import DAG",
        "from airflow import sdk",
        "import airflow.sdk.exceptions as errors",
        "from airflow.timetables.assets import AssetOrTimeSchedule",
        "def f(**context):\n    return context['triggering_asset_events']",
        "from airflow.sdk import DAG\nfrom airflow.operators.dummy import DummyOperator",
        "from airflow.sdk import DAG\ndef alert(context):\n    print(context['execution_date'])",
    ],
)
def test_only_airflow_3_has(write, source):
    assert verdict(write("dags/d.py", source)) == 3


@pytest.mark.parametrize(
    "source",
    [
        "from airflow import DAG, Dataset\nfrom airflow.operators.bash import BashOperator",
        "from airflow.decorators import dag, task\nfrom airflow.models import Variable",
        "from airflow.providers.standard.operators.bash import BashOperator",
        "from airflow.utils import dates, decorators",
        "from company.airflow.sdk import DAG",
        "try:\n    from airflow.sdk import DAG\nexcept ImportError:\n    from airflow.operators.dummy import X",
        "if TYPE_CHECKING:\n    from airflow.sdk import Context",
        "if OLD:\n    DAG('d', schedule_interval=None)\nelse:\n    DAG('d', schedule=None)",
        "with contextlib.suppress(ImportError):\n    import airflow.sdk",
        "def unused():\n    from airflow.sdk import Variable",
        "# from airflow.sdk import DAG, schedule_interval=None",
        "'''Once used {{ execution_date }}.'''",
        "DAG('d', doc_md='Once used {{ execution_date }}.')",
        "make_dag(schedule_interval='@daily')",
        "def f(**context):\n    return context.get('execution_date')",
        "def f(**context):\n    return context['execution_date'] if OLD else context['logical_date']",
        "def f(row):\n    return row['execution_date']",
        "def f(**kwargs):\n    kwargs['execution_date']\nPythonOperator(op_kwargs={'execution_date': '{{ ds }}'})",
        "def f(execution_date): ...\nPythonOperator(python_callable=f, op_args=['{{ ds }}'])",
        "def f(execution_date=None): ...\nPythonOperator(python_callable=f)",
        "@task\ndef f(execution_date): ...\nf('{{ ds }}')",
        "sql = 'select execution_date from runs where day = {{ ds }}'",
        "sql = '{{ params.execution_date }} {{ dag_run.conf[\"next_ds\"] }} {{ f(prev_ds=ds) }}'",
        "sql = '{% set yesterday_ds = macros.ds_add(ds, -1) %}{{ yesterday_ds }}'",
        "sql = '{{ execution_date | default(logical_date) }}'",
        "DAG('d', user_defined_macros=OLD_NAMES)\nsql = '{{ next_ds }}'",
        "from jinja2 import Template\nTemplate('{{ execution_date }}')",
        "from airflow.sdk import (",
    ],
)
def test_what_may_run_on_both_is_no_clue(write, source):
    assert verdict(write("dags/d.py", source)) is None


def test_imported_modules_count_through_packages_and_cycles(write):
    write("dags/company/__init__.py", "from . import alerts")
    write("dags/company/alerts.py", "import company\nimport shared")
    write("plugins/shared.py", "\nfrom airflow.hooks.base_hook import BaseHook")
    [evidence] = of_file(write("dags/team/d.py", "from company import notify"))
    assert evidence[:2] == (2, "shared.py imports airflow.hooks.base_hook.BaseHook on line 2")


def test_modules_that_the_file_may_not_use_do_not_count(write):
    write("dags/old.py", "import airflow.contrib")
    write("dags/factory.py", "def old_style():\n    return DAG('d', schedule_interval=None)")
    assert verdict(write("dags/d.py", "import factory\ntry:\n    import old\nexcept ImportError:\n    pass")) is None


def test_an_edit_is_seen_at_once(write):
    assert verdict(write("dags/d.py", "import airflow.sdk    ")) == 3
    assert verdict(write("dags/d.py", "import airflow.contrib")) == 2


def test_a_folder_shows_the_generations_of_its_files(write):
    both = write("dags/both.py", "from airflow import DAG")
    old = write("dags/old.py", "DAG('d', schedule_interval=None)")
    new = write("dags/new.py", "import airflow.sdk")
    assert [of_folder(files) for files in ([], [both], [both, old], [both, old, new])] == [set(), set(), {2}, {2, 3}]


def test_zips_are_read(write, home):
    with zipfile.ZipFile(home / "dags.zip", "w") as archive:
        archive.writestr("d.py", "import lib.old")
        archive.writestr("lib/old.py", "import airflow.contrib")
    assert of_folder([home / "dags.zip", write("broken.zip", "not a zip")]) == {2}


def test_a_loaded_dag_takes_the_generation_of_its_source(write):
    old = write("dags/old.py", "from airflow import DAG\nimport airflow.operators.dummy\ndag = DAG('d', schedule=None)")
    both = write("dags/both.py", "from airflow import DAG\ndag = DAG('d', schedule=None)")
    assert [load_file(path).dags["d"].generation for path in (old, both)] == [2, 3]


def test_a_zipped_dag_and_one_from_a_factory_do_too(write, home, monkeypatch):
    maker = write("dags/dag_maker.py", "from airflow import DAG\ndef make(): return DAG('d', schedule=None)")
    monkeypatch.syspath_prepend(maker.parent)
    source = "import airflow.operators.dummy, dag_maker\ndag = dag_maker.make()"
    with zipfile.ZipFile(home / "dags.zip", "w") as archive:
        archive.writestr("zipped.py", source)
    assert [load_file(path).dags["d"].generation for path in (home / "dags.zip", write("dags/d.py", source))] == [2, 2]


@pytest.mark.parametrize(
    ("name", "text", "generation"),
    [
        ("requirements.txt", "\ufeffpandas\r\napache-airflow[amazon,slack]==2.10.5  # ours\r\n", 2),
        ("requirements/base.txt", "apache-airflow ~= 3.1", 3),
        ("pyproject.toml", 'apache-airflow = "^2.7"', 2),
        ("Dockerfile", "FROM apache/airflow:slim-2.10.5-python3.12", 2),
        ("Dockerfile", "FROM quay.io/astronomer/astro-runtime:11.3.0", 2),
        ("docker-compose.yaml", "# Default: apache/airflow:2.8.3\nimage: ${IMAGE:-apache/airflow:3.1.0}", 3),
        ("requirements.txt", "apache-airflow>=2.4\napache-airflow-providers-ssh==2.4.0", None),
        ("compose.yml", "image: apache/airflow:2.9.0\nimage: apache/airflow:3.0.0", None),
    ],
)
def test_the_airflow_that_a_project_installs_is_found(tmp_path, name, text, generation):
    (tmp_path / "requirements").mkdir()
    (tmp_path / name).write_bytes(text.encode())
    assert getattr(pinned(tmp_path / "dags"), "generation", None) == generation
    assert pinned(tmp_path / "src" / "team" / "dags") is None
    (tmp_path / ".git").mkdir()
    assert pinned(tmp_path / "src" / "team" / "dags") == pinned(tmp_path / "dags")
