import os
import subprocess
import sys
import textwrap

import pytest

from downwind.compat import finder

finder.install()


@pytest.fixture
def write(tmp_path):
    def write(name, text=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    return write


@pytest.fixture
def home(sdk_home):
    return sdk_home


@pytest.fixture
def python(tmp_path):
    """Runs code in a new interpreter that also has `site/` on its path, and returns the words that it prints."""

    def python(code, *, executable=sys.executable, **environ):
        environ = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "DOWNWIND_HOME": str(tmp_path), **environ}
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(code))
        done = subprocess.run([executable, script], env=environ, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return python
