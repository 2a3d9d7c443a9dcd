"""`downwind launch`: the command of a task's pod."""

from __future__ import annotations

import argparse
import os
import socket
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import flags
from downwind.core import wire
from downwind.core.errors import Invalid
from downwind.core.remote import REMOTE_WORKER, Ticket
from downwind.settings import Settings

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    flags.command(commands, "launch", launch, "run the one task that a ticket is for, as a task's pod does", "file")


def launch(arguments: argparse.Namespace) -> None:
    """Become a worker whose supply of tickets ends after this one. Signals and the exit status are then its own."""
    ticket, settings = _read(Path(arguments.file)), Settings()
    settings.validate()
    ours, theirs = socket.socketpair()
    with ours:
        ours.sendall(wire.line(ticket))
    theirs.set_inheritable(True)
    command = [*REMOTE_WORKER, str(theirs.fileno()), "--insist"]
    os.execve(command[0], command, settings.worker_environment())


def _read(path: Path) -> Ticket:
    try:
        ticket: Ticket = wire.decode(path.read_bytes(), Ticket)
    except OSError as error:
        raise Invalid(f"The ticket {path} cannot be read: {error.strerror}.") from None
    except ValueError:
        raise Invalid(f"{path} is not a ticket. KubernetesExecutor gives one to each pod that it makes.") from None
    return ticket
