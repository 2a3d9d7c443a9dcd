import json
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.api.served import Client


class Provider(BaseHTTPRequestHandler):
    """Signs in whoever `server.claims` says, for a client that proves its secret and its PKCE verifier."""

    def do_GET(self):
        provider, (_, _, path, query, _) = self.server, urlsplit(self.path)
        if path == "/authorize":
            provider.asked = dict(parse_qsl(query))
            back = urlencode({"code": "the-code", "state": provider.asked["state"]})
            self.reply({}, 302, Location=f"{provider.asked['redirect_uri']}?{back}")
        elif path == "/keys":
            self.reply({"keys": [jwt.algorithms.ECAlgorithm.to_jwk(provider.key.public_key(), True) | {"kid": "one"}]})
        else:
            ends = {
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
                "issuer": "",
            }
            self.reply({name: provider.url + end for name, end in ends.items()})

    def do_POST(self):
        provider, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        proof = (form["code"], challenge, self.headers["Authorization"])
        if proof != ("the-code", provider.asked["code_challenge"], "Basic " + b64encode(b"downwind:hush").decode()):
            return self.reply({"error": "invalid_grant"}, 400)
        claims = {"iss": provider.url, "aud": "downwind", "exp": time.time() + 60, "nonce": provider.asked["nonce"]}
        return self.reply({"id_token": jwt.encode(claims | provider.claims, provider.signer, "ES256", {"kid": "one"})})

    def reply(self, document, status=200, **headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.key = server.signer = ec.generate_private_key(ec.SECP256R1())
        server.claims = {"sub": "17", "preferred_username": "ann", "groups": ["Data Eng", "other"]}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def api(new_api, provider, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return new_api(
        DOWNWIND_OIDC_ISSUER=provider.url,
        DOWNWIND_OIDC_CLIENT_ID="downwind",
        DOWNWIND_OIDC_CLIENT_SECRET="hush",
        DOWNWIND_OIDC_ROLES="Data Eng=Op, analysts=Viewer",
    )


def sign_in(api):
    return Client(api.url).http.get(f"{api.url}/api/v2/auth/login")


def test_groups_become_roles_at_each_sign_in(api, provider):
    ann = Client(api.url, sign_in(api).json()["access_token"])
    assert ann.get("/auth/me") == {"username": "ann", "roles": ["Op"], "is_external": True}
    provider.claims["groups"] = "analysts"
    assert sign_in(api).ok
    assert ann.get("/auth/me")["roles"] == ["Viewer"]
    provider.claims["groups"] = []
    assert sign_in(api).status_code == 403
    assert ann.status("GET", "/dags") == 403
    assert api.column("/eventLogs", "owner", event="oidc_login") == ["ann"] * 3


def test_a_provider_cannot_vouch_for_a_local_user(api, provider):
    provider.claims["preferred_username"] = "admin"
    assert sign_in(api).status_code == 409
    assert api.get("/auth/me")["roles"] == ["Admin"]


def test_a_token_that_is_not_for_this_sign_in_is_refused(api, provider):
    sound = provider.claims
    for fault in ({"aud": "another"}, {"iss": "elsewhere"}, {"nonce": "old"}, {"exp": 1}):
        provider.claims = sound | fault
        assert sign_in(api).status_code == 401, fault
    provider.claims, provider.signer = sound, ec.generate_private_key(ec.SECP256R1())
    assert sign_in(api).status_code == 401
    assert api.column("/auth/users", "username") == ["admin"]


def test_the_callback_works_only_in_the_browser_that_began(api):
    browser = Client(api.url)
    to_provider = browser.send("GET", "/api/v2/auth/login").headers["Location"]
    callback = browser.http.get(to_provider, allow_redirects=False).headers["Location"]
    assert Client(api.url).http.get(callback).status_code == 400
    assert browser.status("GET", "/auth/oidc/callback", code="the-code", state="another") == 400
    assert browser.http.get(callback).ok


def test_without_a_provider_the_other_way_in_is_named(lite):
    assert "POST /auth/token" in lite.refused(404, "GET", "/api/v2/auth/login")
