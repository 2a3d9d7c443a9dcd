"""`downwind users` and `downwind tokens`."""

from __future__ import annotations

import argparse
import getpass
import secrets
import sys
from argparse import Namespace
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from downwind.actions import users as actions
from downwind.actions.access import ROLES
from downwind.cli import flags, home, output
from downwind.core.errors import Conflict, Invalid
from downwind.store import users

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "users", "manage who may use the API")
    flags.command(verbs, "list", list_users, "list the users", formats=True)
    creating = _of_user(verbs, "create", create, "add a user")
    flags.tolerate(creating, "-e --email=", "-f --firstname=", "-l --lastname=")
    resetting = _of_user(verbs, "reset-password", reset_password, "set a new password, which ends the user's logins")
    adding = _of_user(verbs, "add-role", partial(change_role, True), "give a user a role")
    removing = _of_user(verbs, "remove-role", partial(change_role, False), "take a role from a user")
    deleting = _of_user(verbs, "delete", delete, "remove a user and their tokens")
    for parser in (creating, resetting):
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("-p", "--password", help="(default: ask, or read a line of standard input)")
        choice.add_argument("--use-random-password", action="store_true", help="make one up, and print it")
    for parser in (creating, adding, removing):
        parser.add_argument("-r", "--role", required=True, help=f"{', '.join(ROLES)}, or a name in an access_control")
    for parser in (resetting, adding, removing, deleting):
        flags.refuse(parser, "Users have no email address here. Use --username.", "-e --email")
    why = "Add each user with `downwind users create`. A backup holds them all."
    flags.refuse_command(verbs, why, "import", "export")

    verbs = flags.group(commands, "tokens", "manage API tokens, with which scripts act as a user")
    parser = _of_user(verbs, "create", create_token, "print a new token, which cannot be shown again")
    parser.add_argument("--name", required=True, help="what it is for")
    parser.add_argument("--days", type=flags.whole(1, 36500), help="how long it lasts (default: until revoked)")
    output.add_option(_of_user(verbs, "list", list_tokens, "list a user's tokens"))
    _of_user(verbs, "revoke", revoke_token, "end a token").add_argument("id", type=flags.whole(1), metavar="ID")


def _of_user(verbs: Commands, name: str, run: flags.Run, about: str) -> argparse.ArgumentParser:
    parser = flags.command(verbs, name, run, about)
    parser.add_argument("-u", "--username", required=True)
    return parser


def list_users(arguments: Namespace) -> None:
    with home.reading() as tx:
        found = users.every(tx)
    rows = [
        {"username": one.username, "roles": one.roles, "login": "oidc" if one.identity else "password"} for one in found
    ]
    output.show(rows, arguments.output)


def create(arguments: Namespace) -> None:
    """A user that exists is no error, as in Airflow: start-up scripts run this every time, on several machines."""
    with home.reading() as tx:
        is_new = users.get(tx, arguments.username) is None
    if is_new:
        with suppress(Conflict):
            _add(arguments)
            return
    output.note(f"The user {arguments.username!r} already exists, and is unchanged.")


def _add(arguments: Namespace) -> None:
    password = _password(arguments)
    hashed = actions.hash_password(password)
    with home.changing("users_create", username=arguments.username, role=arguments.role) as tx:
        user = actions.create(tx, arguments.username, hashed, [arguments.role])
    output.say(
        f"Added {user.username}, as {user.roles[0]}." + f" The password is {password}" * arguments.use_random_password
    )
    _mention_if_custom(arguments.role)


def reset_password(arguments: Namespace) -> None:
    password = _password(arguments)
    hashed = actions.hash_password(password)
    with home.changing("users_reset_password", username=arguments.username) as tx:
        actions.change(tx, arguments.username, password_hash=hashed)
    output.say(f"{arguments.username} has a new password" + (f": {password}" if arguments.use_random_password else "."))
    if arguments.username == actions.ADMIN and tx.settings.admin_password:
        output.note("DOWNWIND_ADMIN_PASSWORD is set, and takes its place at the next start.")


def change_role(is_given: bool, arguments: Namespace) -> None:
    event = "users_add_role" if is_given else "users_remove_role"
    with home.changing(event, username=arguments.username, role=arguments.role) as tx:
        held = actions.get(tx, arguments.username).roles
        others = [role for role in held if role.lower() != arguments.role.lower()]
        if not is_given and len(others) == len(held):
            raise Invalid(f"The user {arguments.username!r} does not have the role {arguments.role!r}.")
        user = actions.change(tx, arguments.username, roles=others + [arguments.role] * is_given)
    output.say(f"The roles of {user.username}: {', '.join(user.roles) or 'none'}.")
    if is_given:
        _mention_if_custom(arguments.role)


def delete(arguments: Namespace) -> None:
    with home.changing("users_delete", username=arguments.username) as tx:
        actions.delete(tx, arguments.username)
    output.say(f"Deleted {arguments.username}.")


def _password(arguments: Namespace) -> str:
    if arguments.use_random_password:
        return secrets.token_urlsafe(12)
    if arguments.password is not None:
        return str(arguments.password)
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    if (password := getpass.getpass()) != getpass.getpass("Again: "):
        raise Invalid("The two passwords differ.")
    return password


def _mention_if_custom(role: str) -> None:
    if role.lower() not in map(str.lower, ROLES):
        output.note(f"{role!r} is none of {', '.join(ROLES)}, so it allows only what a DAG's access_control gives it.")


def create_token(arguments: Namespace) -> None:
    with home.changing("tokens_create", username=arguments.username, name=arguments.name) as tx:
        expires_at = tx.now + timedelta(days=arguments.days) if arguments.days else None
        _, secret = actions.issue_token(tx, arguments.username, arguments.name, expires_at)
    output.say(secret)


def list_tokens(arguments: Namespace) -> None:
    with home.reading() as tx:
        found = users.tokens_of(tx, actions.get(tx, arguments.username).username)
    names = ("id", "name", "created_at", "expires_at")
    output.show([{name: getattr(token, name) for name in names} for token in found], arguments.output)


def revoke_token(arguments: Namespace) -> None:
    with home.changing("tokens_revoke", username=arguments.username, id=arguments.id) as tx:
        actions.revoke_token(tx, arguments.username, arguments.id)
    output.say(f"Revoked the token {arguments.id}.")
