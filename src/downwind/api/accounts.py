"""Logging in and out, API tokens, and users."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import asdict

from downwind.actions import access, users
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Body, Int, Name, Text, When
from downwind.api.routing import ANYONE, Routes
from downwind.core.errors import Conflict, Invalid
from downwind.store import users as stored
from downwind.store.users import TokenRecord, UserRecord

routes = Routes("Accounts", prefix="")

_USER = "/auth/users/{username}"


class LoginBody(Body):
    username: Text
    password: Text


class LoginResponse(Struct):
    access_token: str


class UserBody(Body):
    username: Name
    password: Text | None = None
    """Without one, the user can call only with API tokens."""
    roles: tuple[Name, ...] = ()


class UserPatchBody(Body):
    password: Text | None = None
    roles: list[Name] | None = None


class PasswordBody(Body):
    current_password: Text
    password: Text


class UserResponse(Struct):
    username: str
    roles: tuple[str, ...]
    is_external: bool


class UserCollectionResponse(Struct):
    users: list[UserResponse]
    total_entries: int


class TokenBody(Body):
    name: Name
    expires_at: When | None = None


class NewTokenResponse(TokenRecord, kw_only=True):
    token: str


class TokenCollectionResponse(Struct):
    tokens: list[TokenRecord]
    total_entries: int


def _shown(user: UserRecord) -> UserResponse:
    return UserResponse(user.username, user.roles, user.identity is not None)


def _own_or_managed(call: Call, username: str) -> str:
    if username != call.user.username and not access.has(call.user, Can.MANAGE_USERS):
        raise access.refusal(call.user, Can.MANAGE_USERS)
    return users.get(call.tx, username).username


@routes.post("/auth/token", ANYONE, status=201, reads=True)
@routes.post("/auth/token/cli", ANYONE, status=201, reads=True, name="create_token_cli")
def create_token(call: Call, body: LoginBody) -> LoginResponse:
    return LoginResponse(call.logins.begin(call.logins.by_password(call.request, body.username, body.password)))


@routes.get("/api/v2/auth/logout", Can.SIGN_IN, reads=False)
def logout(call: Call) -> None:
    """Revoke the login's token."""
    if call.logins.is_api_token(call.request):
        raise Invalid("An API token is no login. Revoke it with DELETE /auth/users/USERNAME/tokens/ID.")
    call.logins.end(call.tx, call.request)


@routes.get("/auth/me", Can.SIGN_IN)
def get_current_user(call: Call) -> UserResponse:
    return _shown(call.user)


@routes.put("/auth/me/password", Can.SIGN_IN, status=204)
def change_password(call: Call, body: PasswordBody) -> None:
    """This ends all of the user's logins."""
    user = call.logins.by_password(call.request, call.user.username, body.current_password)
    password_hash = users.hash_password(body.password)
    if users.get(call.tx, user.username).stamp != user.stamp:
        raise Conflict("Someone changed the password just now. Log in with the new one.")
    users.change(call.tx, user.username, password_hash=password_hash)


@routes.get("/auth/users", Can.MANAGE_USERS)
def get_users(call: Call) -> UserCollectionResponse:
    found = [_shown(user) for user in stored.every(call.tx)]
    return UserCollectionResponse(found, len(found))


@routes.post("/auth/users", Can.MANAGE_USERS, status=201)
def post_user(call: Call, body: UserBody) -> UserResponse:
    password_hash = None if body.password is None else users.hash_password(body.password)
    return _shown(users.create(call.tx, body.username, password_hash, body.roles))


@routes.get(_USER, Can.MANAGE_USERS)
def get_user(call: Call, username: Text) -> UserResponse:
    return _shown(users.get(call.tx, username))


@routes.patch(_USER, Can.MANAGE_USERS)
def patch_user(call: Call, username: Text, body: UserPatchBody) -> UserResponse:
    password_hash = None if body.password is None else users.hash_password(body.password)
    return _shown(users.change(call.tx, username, password_hash=password_hash, roles=body.roles))


@routes.delete(_USER, Can.MANAGE_USERS)
def delete_user(call: Call, username: Text) -> None:
    users.delete(call.tx, username)


@routes.get(f"{_USER}/tokens", Can.SIGN_IN)
def get_api_tokens(call: Call, username: Text) -> TokenCollectionResponse:
    """One's own, or anyone's for an Admin. The same goes for making and revoking them."""
    found = stored.tokens_of(call.tx, _own_or_managed(call, username))
    return TokenCollectionResponse(found, len(found))


@routes.post(f"{_USER}/tokens", Can.SIGN_IN, status=201)
def create_api_token(call: Call, username: Text, body: TokenBody) -> NewTokenResponse:
    """The token is shown only this once."""
    if call.logins.is_api_token(call.request):
        raise access.Forbidden("An API token cannot make another, which would outlive it. Log in first.")
    record, secret = users.issue_token(call.tx, _own_or_managed(call, username), body.name, body.expires_at)
    return NewTokenResponse(**asdict(record), token=secret)


@routes.delete(_USER + "/tokens/{token_id}", Can.SIGN_IN)
def revoke_api_token(call: Call, username: Text, token_id: Int) -> None:
    users.revoke_token(call.tx, _own_or_managed(call, username), token_id)
