"""Variables, Connections, pools, users, tokens, the audit log and settings, as the API's own handlers give them."""

from __future__ import annotations

from starlette.responses import Response

from downwind.actions import users
from downwind.actions.access import ROLES, Can
from downwind.api import accounts
from downwind.api.calls import Call
from downwind.api.inputs import Count, Text
from downwind.api.routing import Routes
from downwind.api.v2 import connections, pools, setup, variables
from downwind.settings import Settings
from downwind.store.audit import ENTRIES
from downwind.store.listings.filters import Pattern
from downwind.ui.rendering import paged, render

routes = Routes("Admin", prefix="")


@routes.get("/variables", Can.READ_VARIABLES)
def variable_list(call: Call, q: Pattern = "", page: Count = 1) -> Response:
    found = variables.get_variables(call, paged(call, page, {"variable_key_pattern": q}))
    return render(call, "variables.html", rows=found.variables, total=found.total_entries)


@routes.get("/ui/forms/variable", Can.EDIT_VARIABLES)
def variable_form(call: Call, key: Text | None = None) -> Response:
    return render(call, "form_variable.html", old=variables.get_variable(call, key) if key else None)


@routes.get("/connections", Can.READ_CONNECTIONS)
def connection_list(call: Call, q: Pattern = "", page: Count = 1) -> Response:
    found = connections.get_connections(call, paged(call, page, {"connection_id_pattern": q}))
    return render(call, "connections.html", rows=found.connections, total=found.total_entries)


@routes.get("/ui/forms/connection", Can.EDIT_CONNECTIONS)
def connection_form(call: Call, key: Text | None = None) -> Response:
    old = connections.get_connection(call, key) if key else None
    return render(call, "form_connection.html", old=old, can_test=call.settings.test_connection == "enabled")


@routes.get("/pools", Can.READ_POOLS)
def pool_list(call: Call, q: Pattern = "", page: Count = 1) -> Response:
    found = pools.get_pools(call, paged(call, page, {"pool_name_pattern": q}))
    return render(call, "pools.html", rows=found.pools, total=found.total_entries)


@routes.get("/ui/forms/pool", Can.EDIT_POOLS)
def pool_form(call: Call, key: Text | None = None) -> Response:
    return render(call, "form_pool.html", old=pools.get_pool(call, key) if key else None)


@routes.get("/users", Can.MANAGE_USERS)
def user_list(call: Call) -> Response:
    return render(call, "users.html", rows=accounts.get_users(call).users)


@routes.get("/ui/forms/user", Can.MANAGE_USERS)
def user_form(call: Call, key: Text | None = None) -> Response:
    return render(call, "form_user.html", old=users.get(call.tx, key) if key else None, roles=ROLES)


@routes.get("/tokens", Can.SIGN_IN)
def token_list(call: Call, user: Text | None = None) -> Response:
    owner = user or call.user.username
    return render(call, "tokens.html", owner=owner, rows=accounts.get_api_tokens(call, owner).tokens)


@routes.get("/ui/forms/token", Can.SIGN_IN)
def token_form(call: Call, user: Text) -> Response:
    return render(call, "form_token.html", owner=user)


@routes.get("/ui/forms/password", Can.SIGN_IN)
def password_form(call: Call) -> Response:
    return render(call, "form_password.html")


@routes.get("/audit", Can.READ_AUDIT_LOG)
def audit_log(call: Call, q: Pattern = "", owner: Pattern = "", dag: Pattern = "", page: Count = 1) -> Response:
    filters = {"event_pattern": q, "owner_pattern": owner, "dag_id_pattern": dag}
    return render(call, "audit.html", found=ENTRIES.page(call.tx, paged(call, page, filters, "-id")))


@routes.get("/settings", Can.READ_SETUP)
def settings(call: Call) -> Response:
    config = setup.get_config(call) if call.settings.expose_config else None
    meanings = {row.names[0]: row.doc for row in Settings.table()}
    return render(call, "settings.html", config=config, meanings=meanings)
