"""The parts of `downwind init --compose` that are made and not copied: the secrets, and Downwind's own wheel."""

from __future__ import annotations

import os
import re
import secrets
from base64 import urlsafe_b64encode
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from downwind import __version__
from downwind.compat.installing import write_wheel

_IMAGE_UID = 50000
_PASSWORDS = ("JWT_SECRET", "POSTGRES_PASSWORD", "REDIS_PASSWORD", "ADMIN_PASSWORD")


def complete_env(path: Path) -> dict[str, str]:
    """Add what `.env` lacks, and return that. What it has may already guard stored data, so it stays."""
    fresh = {
        "AIRFLOW_UID": str(os.getuid() or _IMAGE_UID),
        "FERNET_KEY": urlsafe_b64encode(os.urandom(32)).decode(),
        **{name: secrets.token_hex(32) for name in _PASSWORDS},
    }
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        os.fchmod(file.fileno(), 0o600)
        file.seek(0)
        text = file.read().decode("utf-8-sig", "replace")
        given = re.findall(r"""^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*["']?[^\s"'#]""", text, re.MULTILINE)
        added = {name: value for name, value in fresh.items() if name not in given}
        lines = [""] * (bool(added) and text[-1:] not in "\n") + [f"{name}={value}" for name, value in added.items()]
        file.write("".join(f"{line}\n" for line in lines).encode())
    return added


def ignore(gitignore: Path, *patterns: str) -> None:
    text = gitignore.read_bytes()
    if missing := [pattern for pattern in map(str.encode, patterns) if pattern not in text.splitlines()]:
        with gitignore.open("ab") as file:
            file.write(b"\n".join([b"", *missing, b""]))


def pack(folder: Path) -> Path:
    """A wheel of the Downwind that is running, however it was installed, in place of any earlier one."""
    package, startup = Path(__file__).parents[1], find_spec("_downwind_startup")
    assert startup and startup.origin
    own = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {str(path.relative_to(package.parent)): path.read_bytes() for path in sorted(own)}
    files |= {
        name: Path(startup.origin).with_name(name).read_bytes() for name in ("_downwind_startup.py", "downwind.pth")
    }
    installed = metadata.distribution("downwind")
    facts = {name: installed.read_text(name) or "" for name in ("METADATA", "entry_points.txt", "licenses/LICENSE")}
    folder.mkdir(exist_ok=True)
    wheel = write_wheel(folder, f"downwind-{__version__}", facts, files)
    for earlier in set(folder.glob("downwind-*.whl")) - {wheel}:
        earlier.unlink()
    return wheel
