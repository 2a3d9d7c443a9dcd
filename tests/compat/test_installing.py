"""Real pip and uv, in environments of their own, with a folder of wheels in place of an index."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import downwind
from downwind.compat import installing
from downwind.core.errors import Invalid

TOOLS = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


@pytest.mark.parametrize(
    ("name", "requirement"),
    [
        ("slack", "apache-airflow-providers-slack"),
        ("cncf.kubernetes", "apache-airflow-providers-cncf-kubernetes"),
        ("airflow.providers.apache.spark", "apache-airflow-providers-apache-spark"),
        ("Apache_Airflow_Providers_SSH", "apache-airflow-providers-ssh"),
        ("amazon", "apache-airflow-providers-amazon[aiobotocore]"),
        ("amazon[s3fs]>=9,<10", "apache-airflow-providers-amazon[aiobotocore,s3fs]>=9,<10"),
        ("astronomer-cosmos==1.15.1", "astronomer-cosmos==1.15.1"),
        ("airflow-provider-fivetran-async", "airflow-provider-fivetran-async"),
    ],
)
def test_a_name_becomes_a_requirement(name, requirement):
    assert installing.requirement(name) == requirement


@pytest.mark.parametrize("name", ["", "--index-url=x", "./folder", "amazon google", "x @ file:///x", "apache-airflow"])
def test_anything_else_is_refused(name):
    with pytest.raises(Invalid):
        installing.requirement(name)


def make_wheel(folder, name, version, *requires):
    stem = f"{name.replace('-', '_')}-{version}"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Provides-Extra: providers"]
    wheel = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(f"{stem}.dist-info/METADATA", "\n".join(lines + [f"Requires-Dist: {r}" for r in requires]))
        archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{stem}.dist-info/RECORD", "")
    return wheel


@pytest.fixture
def add(tmp_path, python):
    """Makes an environment with that tool and those packages, adds a provider, and returns what it then holds."""
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    make_wheel(wheels, "apache-airflow", "3.3.2", "heavy-core")
    make_wheel(wheels, "apache-airflow", "3.4.0", "heavy-core")
    make_wheel(wheels, "apache-airflow-providers-acme", "1.0", "apache-airflow>=2.11", "acme-client")
    for name in ("heavy-core", "acme-client", "left-to-airflow"):
        make_wheel(wheels, name, "1.0")
    make_wheel(wheels, "apache-airflow-providers-acme", "2.0", "apache-airflow>=2.11", "ours<2")
    for version in ("1.0", "2.0"):
        make_wheel(wheels, "ours", version)
    needs = ("ours[providers]>=2", "left-to-airflow; extra == 'providers'", "absent; extra == 'dev'")
    make_wheel(wheels, "downwind", "0.1", *needs)
    offline = {
        "PATH": TOOLS,
        "PYTHONPATH": str(Path(downwind.__file__).parents[1]),
        "UV_OFFLINE": "1",
        "UV_NO_CACHE": "1",
        "UV_FIND_LINKS": str(wheels),
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
    }

    def add(tool, *present):
        executable = tmp_path / "env" / "bin" / "python"
        make = ["uv", "venv", "-p", sys.executable] if tool == "uv" else [sys.executable, "-m", "venv"]
        for command in ([*make, tmp_path / "env"], ["uv", "pip", "install", "-p", executable, "downwind", *present]):
            subprocess.run(command, env=os.environ | offline, check=True, capture_output=True)
        code = """
            import importlib.metadata, json, pathlib
            from downwind.compat import installing
            installing.add([installing.requirement("acme")])
            found = {d.name: (d.version, d.read_text("INSTALLER").strip()) for d in importlib.metadata.distributions()}
            pathlib.Path("found.json").write_text(json.dumps(found))
        """
        python(code, executable=executable, **offline)
        return json.loads((tmp_path / "found.json").read_text())

    return add


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_a_provider_comes_with_its_needs_and_without_the_core(add, tool):
    found = add(tool)
    assert found["apache-airflow-providers-acme"] == ["1.0", tool]
    assert found["apache-airflow"][0] == "3.3.2+downwind"
    assert {"acme-client", "left-to-airflow"} <= found.keys()
    assert "heavy-core" not in found
    assert found["ours"][0] == "2.0"


def test_real_airflow_is_left_as_it_is(add):
    assert add("uv", "apache-airflow==3.3.2")["apache-airflow"][0] == "3.3.2"
