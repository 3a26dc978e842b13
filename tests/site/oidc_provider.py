"""An OpenID Connect provider on loopback: discovery, keys, and the code flow with PKCE."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

CLIENT_ID, CLIENT_SECRET = "deskround", "made-up"
KEY, WRONG_KEY = (RSAKey.generate_key(2048, {"kid": "only"}) for _ in range(2))


class Provider(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer, self.codes = f"http://127.0.0.1:{self.server_port}", {}

    def sign_in(self, address, *, key=KEY, **claims):
        """Where the browser is sent back to, once someone with these claims has signed in at `address`."""
        assert address.startswith(f"{self.issuer}/authorize?")
        asked, code, now = dict(parse_qsl(urlsplit(address).query)), secrets.token_hex(), int(time.time())
        usual = {
            "iss": self.issuer,
            "aud": asked["client_id"],
            "nonce": asked["nonce"],
            "iat": now,
            "exp": now + 60,
        }
        self.codes[code] = (
            asked["code_challenge"],
            jwt.encode({"alg": "RS256", "kid": "only"}, usual | claims, key),
        )
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
        discovery = {"issuer": issuer, **{name: f"{issuer}/{path}" for name, path in paths.items()}}
        pages = {
            "/.well-known/openid-configuration": discovery,
            # As Microsoft's answers for every tenant at once.
            "/common/v2.0/.well-known/openid-configuration": discovery
            | {"issuer": f"{issuer}/{{tenantid}}/v2.0"},
            "/keys": KeySet([KEY]).as_dict(private=False),
        }
        self.answer(pages.get(self.path))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge, token = self.server.codes.pop(form["code"], (None, None))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        client = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
        is_right = proof.decode() == challenge and client == f"{CLIENT_ID}:{CLIENT_SECRET}"
        self.answer(
            {"access_token": "unused", "token_type": "Bearer", "id_token": token} if is_right else None
        )

    def answer(self, content):
        self.send_response(200 if content else 400)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content or {"error": "invalid_request"}).encode())


@contextmanager
def running():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        yield provider
        provider.shutdown()
