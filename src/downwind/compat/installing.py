"""Installs providers without Airflow's core.

Every provider requires `apache-airflow`, and pip cannot leave a requirement out. So an empty package of that name is
installed with them, which also keeps the core out of later `pip install` and `uv pip install` commands.
"""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from importlib import metadata, util
from pathlib import Path

from downwind.compat.version import version
from downwind.core.errors import Invalid, Refused

PREFIX = "apache-airflow-providers-"
STAND_IN_VERSION = f"{version}+downwind"

_REQUIREMENT = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]*)(?P<extras>\[[\w.,\s-]+\])?\s*(?P<versions>[<>=!~][^;@]+)?")
_OTHER_PACKAGES = re.compile("astronomer-.+|dag-factory|.*airflow.*")
_CORE = ("airflow", "apache-airflow", "apache-airflow-core", "apache-airflow-task-sdk")
# Without this extra the provider installs, and then fails in the first task that defers.
_DEFAULT_EXTRAS = {f"{PREFIX}amazon": ["aiobotocore"]}


def requirement(name: str) -> str:
    """From `cncf.kubernetes`, `amazon[s3fs]>=9` or the whole name of a package that builds on Airflow."""
    parts = _REQUIREMENT.fullmatch(name.strip())
    if not parts:
        raise Invalid(f"{name!r} is not a provider's name. Write it as in `amazon`, `cncf.kubernetes` or `slack==9.1`.")
    package = re.sub(r"[._-]+", "-", parts["name"].lower().removeprefix("airflow.providers."))
    if package in _CORE:
        raise Invalid(f"{name!r} is Airflow's core, which Downwind takes the place of. Name a provider instead.")
    if not _OTHER_PACKAGES.fullmatch(package):
        package = PREFIX + package
    extras = sorted({*_DEFAULT_EXTRAS.get(package, ()), *re.findall(r"[\w.-]+", parts["extras"] or "")})
    return package + (f"[{','.join(extras)}]" if extras else "") + (parts["versions"] or "")


def add(requirements: Sequence[str]) -> None:
    """Into the environment that is running. The installer writes to our own output."""
    own = _own_requirements()
    with tempfile.TemporaryDirectory() as folder:
        bounds = Path(folder, "constraints.txt")
        bounds.write_text("\n".join(re.sub(r"\[.*\]", "", each) for each in own), "utf-8")
        # Asked for at once, a helper's newest release can win, and push a provider back by a year.
        for more in (["--constraint", bounds.as_uri()], own):
            if subprocess.run([*_installer(), _core(Path(folder)), *requirements, *more]).returncode:
                raise Refused(f"{', '.join(requirements)} could not be installed. The installer's message is above.")


def _installer() -> list[str]:
    config = Path(sys.prefix, "pyvenv.cfg")
    made_by_uv = config.is_file() and re.search(r"^uv\s*=", config.read_text("utf-8-sig"), re.MULTILINE)
    has_pip = util.find_spec("pip") is not None
    if (uv := shutil.which("uv")) and (made_by_uv or not has_pip):
        return [uv, "pip", "install", "--python", sys.executable, "--compile-bytecode"]
    if has_pip:
        return [sys.executable, "-m", "pip", "install"]
    raise Refused(f"This environment has no pip, and uv is not on PATH. Run: {sys.executable} -m ensurepip")


def _core(folder: Path) -> str:
    """Whatever already goes by the core's name stays as it is, be it the real one."""
    try:
        return f"apache-airflow=={metadata.version('apache-airflow')}"
    except metadata.PackageNotFoundError:
        return str(write_stand_in(folder))


def write_stand_in(folder: Path) -> Path:
    facts = (
        f"Metadata-Version: 2.1\nName: apache-airflow\nVersion: {STAND_IN_VERSION}\n"
        "Summary: Empty. Downwind serves Airflow's names, and this keeps installers from fetching the core.\n"
    )
    return write_wheel(folder, f"apache_airflow-{STAND_IN_VERSION}", {"METADATA": facts}, {})


def write_wheel(folder: Path, stem: str, facts: dict[str, str], files: dict[str, bytes]) -> Path:
    """`facts` go in its `.dist-info`. The same files give the same bytes."""
    facts = facts | {"WHEEL": "Wheel-Version: 1.0\nGenerator: downwind\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}
    files = files | {f"{stem}.dist-info/{name}": text.encode() for name, text in facts.items()}
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{name},,\n" for name in (*files, record)).encode()
    wheel = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return wheel


def _own_requirements() -> list[str]:
    """Downwind's, so that no provider takes one too far back, and those of its `providers` extra."""
    declared = (line.partition(";") for line in metadata.requires("downwind") or ())
    return [name.strip() for name, _, marker in declared if not marker or re.search("extra == .providers.", marker)]
