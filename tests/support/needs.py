"""What a test needs of the machine. Without it the test is skipped, except in CI, which must have everything."""

import os
import subprocess

import pytest

AS_ROOT = os.geteuid() == 0


def need(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This needs {what}.")


def works(*command):
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False
