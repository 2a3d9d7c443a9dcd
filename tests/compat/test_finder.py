import importlib.util
import sys
from unittest import mock

import pytest

from downwind.compat import finder, refusals, tables
from downwind.compat.tables import borrowed, homes


def is_core(module):
    return refusals.provider_of(module) in (None, "standard", *refusals.BUILT_IN_PROVIDERS)


@pytest.mark.parametrize("module", sorted(tables.modules()))
def test_every_row_resolves_or_names_its_provider(module):
    for name, target in tables.rows(module).items():
        if is_core(module) and is_core(target.partition(":")[0]):
            served, ours = getattr(importlib.import_module(module), name), finder.resolve(target)
            # A setting is read once for each module, so its value depends on which test came first.
            assert served is ours or target.startswith("downwind.compat.adapters.settings")
        else:
            with pytest.raises(refusals.MissingProvider, match=r"downwind providers add [\w.]+$"):
                exec(f"from {module} import {name}")


def test_every_object_has_one_home_and_is_served():
    names = [name for names in homes.HOMES.values() for name in names.split()]
    served = {target.partition(":")[2] for module in tables.modules() for target in tables.rows(module).values()}
    assert sorted(names) == sorted(set(names))
    assert set(names) - served == set()


def test_borrowed_names_only_add_to_served_modules():
    assert borrowed.MODULES.keys() <= tables.modules()


def test_every_spelling_is_the_same_object():
    import airflow.operators.bash_operator
    from airflow import models
    from airflow.operators import bash
    from airflow.providers.standard.operators.bash import BashOperator

    import downwind

    assert airflow.operators.bash_operator.BashOperator is bash.BashOperator is BashOperator
    assert models.DAG is airflow.DAG is airflow.sdk.DAG is downwind.DAG


def test_a_module_does_not_hide_the_decorator_of_its_name():
    import airflow.decorators.task_group  # noqa: F401
    from airflow.decorators import task_group

    assert callable(task_group)


def test_star_imports():
    names = {}
    exec("from airflow.models import *\nfrom airflow.sdk import *\nfrom airflow.exceptions import *", names)
    assert {"Variable", "task", "AirflowSkipException"} <= names.keys()


def test_patching():
    from airflow.sdk import Variable

    with mock.patch("airflow.models.Variable.get", return_value="patched"):
        assert Variable.get("anything") == "patched"
    with mock.patch("airflow.models.variable.Variable") as stand_in:
        assert sys.modules["airflow.models.variable"].Variable is stand_in
    assert sys.modules["airflow.models.variable"].Variable is Variable


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("import airflow.www.app", "does not support `airflow.www`"),
        ("from airflow.sdk import Nothing", "does not support `airflow.sdk.Nothing`"),
        ("from airflow.sdk import tsak", "Did you mean 'task'"),
        ("import airflow.operators.pyhton", "Did you mean 'python'"),
        ("from airflow.providers.standard.operators import nothing", "does not support"),
        ("from airflow.providers.amazon.aws.hooks.s3 import S3Hook", "run: downwind providers add amazon$"),
        ("from airflow.providers.apache.spark import hooks", "run: downwind providers add apache.spark$"),
        ("from airflow.providers.common import messaging", "run: downwind providers add common.messaging$"),
        ("from airflow.hooks.S3_hook import S3Hook", "run: downwind providers add amazon$"),
        ("from airflow.providers.postgres.hooks.postgres import CompatConnection", "built-in.*add postgres$"),
    ],
)
def test_an_import_that_cannot_be_served_says_why(statement, message):
    with pytest.raises(ImportError, match=message):
        exec(statement)


def test_probing_finds_nothing_and_raises_nothing():
    import airflow.sdk

    assert not hasattr(airflow.sdk, "Nothing")
    assert importlib.util.find_spec("airflow.www") is None
    assert importlib.util.find_spec("airflow.providers.amazon") is None


def test_any_python_serves_airflow_and_pays_only_on_use(python):
    assert python("""
        import sys
        print("downwind" in sys.modules)
        import airflow
        print(airflow.__version__, airflow.version.version, "downwind.sdk.dag" in sys.modules)
    """) == ["False", "3.3.2", "3.3.2", "False"]


class TestBesideRealAirflow:
    @pytest.fixture(autouse=True)
    def _real_airflow(self, write):
        write("site/airflow/__init__.py", "__version__ = 'real'")
        write("site/airflow/www.py")
        write("site/airflow/providers/__init__.py", "raise SystemExit('a core file ran')")
        write("site/airflow/providers/acme/__init__.py", "from airflow import __version__")

    def test_the_hook_stands_aside_unless_asked(self, python):
        code = "import airflow; print(airflow.__version__)"
        assert python(code) == ["real"]
        assert python(code, DOWNWIND_SERVE_AIRFLOW="1") == ["3.3.2"]

    def test_the_finder_wins_every_core_name(self, python):
        assert python("""
            from importlib.util import find_spec
            from downwind.compat import finder
            finder.install()
            from airflow.providers import acme
            print(acme.__version__, find_spec("airflow.www"))
        """) == ["3.3.2", "None"]

    def test_installing_too_late_is_refused(self, python):
        assert "DOWNWIND_SERVE_AIRFLOW=1," in python("""
            import airflow, pytest
            from downwind.compat import finder
            print(pytest.raises(RuntimeError, finder.install).value)
        """)


def test_an_official_package_takes_over_and_its_gaps_are_filled(python, write):
    write("site/airflow/providers/http/__init__.py")
    write("site/airflow/providers/http/operators/__init__.py")
    write("site/airflow/providers/http/operators/http.py", "class HttpOperator: ...")
    write("site/airflow/providers/standard/__init__.py", "raise SystemExit('standard is always built in')")
    assert python("""
        from airflow.operators.http_operator import SimpleHttpOperator
        from airflow.providers.http.operators import http
        from airflow.providers.standard.operators.empty import EmptyOperator
        print(SimpleHttpOperator is http.HttpOperator, http.HttpOperator.__module__, hasattr(http, "Nothing"))
    """) == ["True", "airflow.providers.http.operators.http", "False"]


@pytest.mark.parametrize(
    ("folder", "on_path"),
    [("a/example_dags", "a/example_dags"), ("b/example_dags", "b"), ("other/airflow/example_dags", "other")],
)
def test_airflows_examples_find_their_helpers(python, write, tmp_path, folder, on_path):
    write(f"{folder}/libs/__init__.py")
    write(f"{folder}/libs/helper.py", "WORD = 'found'")
    assert python(f"""
        import sys, pytest, airflow
        print(pytest.raises(ImportError, __import__, "airflow.example_dags").typename)
        sys.path.append({str(tmp_path / on_path)!r})
        from airflow.example_dags.libs.helper import WORD
        print(WORD)
    """) == ["UnsupportedName", "found"]
