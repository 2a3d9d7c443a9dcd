"""`downwind roles`. The four built-in roles are fixed, and any other exists by being named."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from downwind.actions.access import ROLES
from downwind.cli import flags, home, output
from downwind.store import users

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_BY_NAMING = (
    "A role of your own needs no making: name it in a DAG's access_control, and give it with `downwind users add-role`."
)


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "roles", "show the roles")
    parser = flags.command(verbs, "list", list_roles, "list the roles, and who has each", formats=True)
    flags.refuse(parser, "docs/security.md lists what each role allows.", "-p --permission")
    flags.refuse_command(verbs, _BY_NAMING, "create", "delete", "add-perms", "del-perms", "import", "export")


def list_roles(arguments: Namespace) -> None:
    holders: dict[str, list[str]] = {role: [] for role in ROLES}
    with home.reading() as tx:
        for user in users.every(tx):
            for role in user.roles:
                holders.setdefault(role, []).append(user.username)
    output.show([{"name": role, "users": names} for role, names in holders.items()], arguments.output)
