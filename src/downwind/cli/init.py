"""`downwind init`: a project folder to start from."""

from __future__ import annotations

import argparse
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import flags, output
from downwind.core.errors import Unusable
from downwind.settings import Settings
from downwind.settings.sources import chosen_home

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_TEMPLATES = {"dags/hello.py": "dag.txt", "tests/test_dags.py": "tests.txt", ".gitignore": "gitignore.txt"}
_STEPS = {
    "downwind dags test hello": "run the example here and now",
    "pytest": "test it (after `pip install pytest`)",
    "downwind standalone": "start the scheduler and the API",
}
_COMPOSE_TEMPLATES = {
    **{name: f"compose/{name}" for name in ("Dockerfile", "docker-compose.yaml", "requirements.txt")},
    ".dockerignore": "compose/dockerignore.txt",
}
_COMPOSE_STEPS = {
    "docker compose up airflow-init": "build the image and make the tables",
    "docker compose up": "then log in at http://localhost:8080 as admin, with the ADMIN_PASSWORD in .env",
}
_GENERATION = 'DOWNWIND_AIRFLOW_GENERATION: "{}"'


def register(commands: Commands) -> None:
    parser = flags.command(commands, "init", run, "make a project folder with an example DAG and its test")
    parser.add_argument("folder", nargs="?", type=Path, help="(default: the home, which is this folder unless set)")
    flags.switch(parser, "--compose", "also write what Docker Compose needs, with new secrets in .env")


def run(arguments: argparse.Namespace) -> None:
    folder: Path = (arguments.folder or Settings().home).expanduser()
    generation = _generation(folder) if arguments.compose else None
    for name, template in _TEMPLATES.items():
        is_new = _offer(folder / name, _text_of(template))
        if name == ".gitignore" and not is_new and b".downwind" not in (folder / name).read_bytes():
            output.say("  Add the line .downwind/ to it: that folder holds the database and its keys.")
    if generation:
        _add_compose(folder, generation)
    wanted = _COMPOSE_STEPS if generation else _STEPS
    width = max(map(len, wanted)) + 4
    steps = [*_way_there(folder), *(f"{step:<{width}}# {purpose}" for step, purpose in wanted.items())]
    output.say("\n  ".join(["\nNext:", *steps]))


def _add_compose(folder: Path, generation: int) -> None:
    from downwind.cli import compose

    for name, template in _COMPOSE_TEMPLATES.items():
        text = _text_of(template).replace(_GENERATION.format(3), _GENERATION.format(generation))
        if not _offer(folder / name, text) and "downwind" in text and b"downwind" not in (folder / name).read_bytes():
            output.say("  It is not for Downwind. Move it away, and run this again.")
    for name in ("plugins", "config"):
        _create(folder / name / ".gitkeep", "")  # The image cannot be built without the folder.
    try:
        compose.ignore(folder / ".gitignore", ".env", "logs/")
        added = compose.complete_env(folder / ".env")
        (folder / "logs").mkdir(exist_ok=True)  # Docker would make it for root.
        if "AIRFLOW_UID" in added:
            os.chown(folder / "logs", int(added["AIRFLOW_UID"]), -1)
        output.say(f"Wrote {', '.join(added)} to {folder / '.env'}" if added else f"Kept {folder / '.env'}")
        output.say(f"Packed this copy of Downwind as {compose.pack(folder / 'wheels')}")
    except OSError as error:
        raise Unusable(f"{error.filename} cannot be written: {error.strerror}.") from None


def _generation(folder: Path) -> int:
    """What a first start would settle on. Containers share no file to settle it in."""
    from downwind.sdk.discovery import Scanner, ignore_syntax
    from downwind.worker.first_start import first_generation

    settings = Settings({**os.environ, "DOWNWIND_HOME": str(folder)})
    listing = Scanner(settings.dags_folder, settings.safe_mode).scan(ignore_syntax(settings))
    return settings.airflow_generation or first_generation(settings, listing)


def _text_of(template: str) -> str:
    return (Path(__file__).with_name("starter") / template).read_text("utf-8")


def _offer(path: Path, text: str) -> bool:
    is_new = _create(path, text)
    output.say(f"Made {path}" if is_new else f"Kept {path}, which was there already")
    return is_new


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
    if chosen_home() and settings.home.resolve() != folder.resolve():
        steps.append(f'{"""export DOWNWIND_HOME="$PWD" """:<28}# the home is now {settings.home}')
    return steps
