"""`downwind init`: a project folder to start from."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import flags, home, output
from downwind.core.errors import Unusable
from downwind.settings import Settings

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_TEMPLATES = {"dags/hello.py": "dag.txt", "tests/test_dags.py": "tests.txt", ".gitignore": "gitignore.txt"}
_STEPS = {
    "downwind dags test hello": "run the example here and now",
    "pytest": "test it (after `pip install pytest`)",
    "downwind standalone": "start the scheduler and the API",
}


def register(commands: Commands) -> None:
    parser = flags.command(commands, "init", run, "make a project folder with an example DAG and its test")
    parser.add_argument("folder", nargs="?", type=Path, help="(default: the home, which is this folder unless set)")


def run(arguments: argparse.Namespace) -> None:
    folder: Path = (arguments.folder or Settings().home).expanduser()
    for name, template in _TEMPLATES.items():
        is_new = _create(folder / name, (Path(__file__).with_name("starter") / template).read_text("utf-8"))
        output.say(f"Made {folder / name}" if is_new else f"Kept {folder / name}, which was there already")
        if name == ".gitignore" and not is_new and b".downwind" not in (folder / name).read_bytes():
            output.say("  Add the line .downwind/ to it: that folder holds the database and its keys.")
    steps = [*_way_there(folder), *(f"{step:<28}# {purpose}" for step, purpose in _STEPS.items())]
    output.say("\n  ".join(["\nNext:", *steps]))


def _create(path: Path, text: str) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() or path.is_symlink():
            return False
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise Unusable(f"{path} cannot be made: {error.strerror} ({error.filename}). Choose another folder.") from None
    return True


def _way_there(folder: Path) -> list[str]:
    settings, steps = Settings(), []
    if folder.resolve() != Path.cwd():
        steps.append(f"cd {shlex.quote(str(folder))}")
    if home.is_chosen() and settings.home.resolve() != folder.resolve():
        steps.append(f'{"""export DOWNWIND_HOME="$PWD" """:<28}# the home is now {settings.home}')
    return steps
