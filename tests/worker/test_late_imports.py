"""What a task imports as it begins is imported once for those like it, where none of them could tell."""

import itertools

import pytest

from tests.worker.stand_in import dag_file, is_dead, until

NAMES = (f"late{number}" for number in itertools.count())
TRIES = 6


@pytest.fixture
def package(shared):
    def install(text=""):
        name = next(NAMES)
        (shared.libraries / f"{name}.py").write_text(f"import os\nPID = os.getpid()\nMODE = os.getenv('MODE')\n{text}")
        return name

    return install


@pytest.fixture
def add(shared, add):
    """Retires the file's parents afterwards. They would leave no room for the task parents of the next tests."""
    paths = []
    yield lambda text: paths.append(add(text)) or paths[-1]
    for path in paths:
        shared.write(path, dag_file())
        shared.run(path)


def until_shared(shared, path, **options):
    """The first launch that found the package imported by another process. Tasks return the importer and themselves."""

    def attempt():
        launch = shared.launch(path, **options)
        importer, task = shared.result(launch)
        return importer != task and launch

    return until(attempt, "a task parent")


@pytest.mark.parametrize("line", ["import {0}; PID = {0}.PID", "import csv\nfrom {0} import PID"])
def test_the_imports_that_open_a_function_are_shared_with_what_they_print(shared, add, package, line):
    path = add(dag_file(line.format(package("print('importing')")) + "\nreturn [PID, os.getpid()]"))
    assert shared.log(until_shared(shared, path)).count("importing") == 1


def test_only_tasks_that_begin_alike_share_a_package(shared, add, package):
    name = package()
    top = f"""
        def alike():
            import {name}
            return [{name}.PID, os.getpid()]
        def careful():
            os.environ["MODE"] = "set"
            import {name}
            return {name}.MODE
        def plain():
            import {name}
            return {name}.MODE
        def prepare(context):
            os.environ["MODE"] = "set"
    """
    others = """
    task(alike)(), task(careful)()
    task(plain, task_id="hooked", pre_execute=prepare)(), task(plain, task_id="called", on_execute_callback=prepare)()
    """
    path = add(dag_file(f"import {name}\nreturn [{name}.PID, os.getpid()]", top) + others)
    until_shared(shared, path)
    importer, task = shared.run(path, task_id="alike")
    assert importer != task
    for task_id in ("careful", "hooked", "called"):
        assert [shared.run(path, task_id=task_id) for _ in range(TRIES)] == ["set"] * TRIES


def test_a_package_after_a_module_of_the_users_is_not_imported_ahead(shared, add, package):
    name = package()
    shared.write("sets_mode.py", "import os\nos.environ['MODE'] = 'set'")
    path = add(dag_file(f"import sets_mode, {name}\nreturn {name}.MODE"))
    assert [shared.run(path) for _ in range(TRIES)] == ["set"] * TRIES


@pytest.mark.parametrize(
    "text",
    [
        "import threading, time\nthreading.Thread(target=time.sleep, args=[60], daemon=True).start()",
        "from airflow.sdk import Variable\nVariable.get('colour', None)",
        "from airflow.sdk import get_current_context\nget_current_context()",
    ],
)
def test_a_package_that_belongs_in_a_task_is_imported_by_each(shared, add, package, text):
    name = package(text)
    path = add(dag_file(f"import {name}\nreturn {name}.PID == os.getpid()"))
    assert all(shared.run(path) for _ in range(TRIES))


@pytest.mark.parametrize(
    "text",
    [
        "SEEN = os.getenv('AIRFLOW_CTX_TASK_ID')",
        "from airflow.sdk import get_current_context\n"
        "try:\n    SEEN = get_current_context()['ti'].task_id\nexcept Exception:\n    SEEN = None",
    ],
)
def test_a_package_that_looks_for_its_task_finds_it(shared, add, package, text):
    name = package(text)
    path = add(dag_file(f"import {name}\nreturn {name}.SEEN"))
    assert [shared.run(path) for _ in range(TRIES)] == ["t"] * TRIES


def test_a_package_that_seeds_random_numbers_does_so_for_each_task(shared, add, package):
    name = package("import random\nrandom.seed(1)")
    path = add(dag_file(f"import {name}\nreturn {name}.random.random()"))
    assert [shared.run(path) for _ in range(TRIES)] == [0.13436424411240122] * TRIES


def test_an_import_that_failed_may_have_let_the_task_prepare_for_the_next(shared, add, package):
    name = package()
    body = f"""
        try:
            import absent, {name}
        except ImportError:
            os.environ["MODE"] = "set"
            import {name}
        return {name}.MODE
    """
    path = add(dag_file(body))
    assert [shared.run(path) for _ in range(TRIES)] == ["set"] * TRIES


def test_a_macro_of_the_users_comes_before_a_tasks_imports(shared, add, package):
    name = package()
    text = dag_file(f"import {name}\nreturn {name}.MODE", "def prepare():\n    os.environ['MODE'] = 'set'")
    text = text.replace("DAG('d')", "DAG('d', user_defined_macros={'prepare': prepare})")
    path = add(text.replace("def t()", "def t(_)").replace("  t()", "  t('{{ prepare() }}')"))
    assert [shared.run(path) for _ in range(TRIES)] == ["set"] * TRIES


def test_a_listener_of_the_users_comes_before_a_tasks_imports(worker):
    (libraries := worker.home / "site-packages").mkdir()
    (libraries / "moody.py").write_text("import os\nMODE = os.getenv('MODE')")
    plugin = """
        import os
        from airflow.listeners import hookimpl
        from airflow.plugins_manager import AirflowPlugin
        class Listener:
            @hookimpl
            def on_task_instance_running(self):
                os.environ["MODE"] = "set"
        class Plugin(AirflowPlugin):
            name, listeners = "modes", [Listener()]
    """
    worker.write("../plugins/modes.py", plugin)
    worker.write("d.py", dag_file("import moody\nreturn moody.MODE"))
    worker.start(PYTHONPATH=str(libraries))
    assert [worker.run() for _ in range(TRIES)] == ["set"] * TRIES


def test_an_edit_retires_the_task_parent(shared, add, package):
    name = package()
    path = add(dag_file(f"import {name}\nreturn [{name}.PID, os.getpid()]"))
    parent, _ = shared.result(until_shared(shared, path))
    shared.write(path, dag_file(f"import {name}\nreturn 'edited'"))
    assert shared.run(path) == "edited"
    until(lambda: is_dead(parent))


def test_what_a_hook_needs_is_shared_by_installed_operators(shared, add, package):
    name = package(
        "import sys\nfrom airflow.sdk import BaseOperator\nclass Grind(BaseOperator):\n"
        "    def execute(self, context):\n"
        "        importer = 0 if 'sqlparse' in sys.modules else os.getpid()\n"
        "        import sqlparse\n        return [importer, os.getpid()]"
    )
    path = add(dag_file(top=f"from {name} import Grind") + "    Grind(task_id='a'), Grind(task_id='b')\n")
    until_shared(shared, path, task_id="a")
    importer, task = shared.run(path, task_id="b")
    assert importer != task
