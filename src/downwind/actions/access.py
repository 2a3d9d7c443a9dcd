"""Who may do what: Airflow's roles, and what a DAG's `access_control` adds to them."""

from __future__ import annotations

from enum import Enum

from downwind.core.errors import Refused
from downwind.store import labels
from downwind.store.database import Transaction
from downwind.store.users import UserRecord

ROLES = ("Viewer", "User", "Op", "Admin")
"""Each may do all that those before it may. Any other role has only what DAGs grant it."""


class Forbidden(Refused):
    pass


class Can(Enum):
    """A permission: what it allows, the least role that has it, and the entries of `access_control` that give it."""

    SIGN_IN = "sign in", None
    READ_DAGS = "read DAGs", "Viewer", ("DAGs", "can_read"), ("DAGs", "can_edit")
    EDIT_DAGS = "change DAGs, runs and tasks", "User", ("DAGs", "can_edit")
    DELETE_DAGS = "delete DAGs", "User", ("DAGs", "can_delete")
    TRIGGER_RUNS = "trigger runs", "User", ("DAGs", "can_edit"), ("DAG Runs", "can_create")
    DELETE_RUNS = "delete runs and task instances", "User", ("DAGs", "can_delete"), ("DAG Runs", "can_delete")
    EDIT_XCOMS = "change XComs", "Op"
    BACKFILL = "run backfills", "User", ("DAGs", "can_edit")
    READ_ASSETS = "read assets", "Viewer"
    POST_ASSET_EVENTS = "post asset events", "User"
    DELETE_ASSET_EVENTS = "delete queued asset events", "Op"
    EDIT_ASSET_STATE = "change assets' state stores", "Op"
    READ_POOLS = "read pools", "Viewer"
    EDIT_POOLS = "change pools", "Op"
    READ_VARIABLES = "read Variables", "Op"
    EDIT_VARIABLES = "change Variables", "Op"
    READ_CONNECTIONS = "read Connections", "Op"
    EDIT_CONNECTIONS = "change Connections", "Op"
    READ_STATUS = "read jobs and metrics", "Viewer"
    READ_SETUP = "read settings, plugins and providers", "Op"
    READ_AUDIT_LOG = "read the audit log", "Admin"
    MANAGE_USERS = "manage users", "Admin"

    def __init__(self, deed: str, least_role: str | None, *grants: tuple[str, str]) -> None:
        self.deed, self.least_role, self.grants = deed, least_role, grants


def has(user: UserRecord, permission: Can) -> bool:
    """By their roles alone, and so for every DAG."""
    least = permission.least_role
    return least is None or any(role in ROLES[ROLES.index(least) :] for role in user.roles)


def dags_for(tx: Transaction, user: UserRecord, permission: Can) -> frozenset[str] | None:
    """The DAGs for which they have a permission. None is all of them."""
    if has(user, permission):
        return None
    return labels.granted(tx, [labels.grant(role, *grant) for role in user.roles for grant in permission.grants])


def refusal(user: UserRecord, permission: Can, dag_id: str | None = None) -> Forbidden:
    remedy = f"That takes the role {permission.least_role}"
    if dag_id and permission.grants:
        remedy += f", or {permission.grants[0][1]} in the access_control of the DAG {dag_id!r}"
    return Forbidden(f"The user {user.username!r} may not {permission.deed}. {remedy}.")
