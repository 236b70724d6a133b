"""GitHub's sign-in for Apps, added to a stand-in. Claims are checked with the openssl program."""

import base64
import json
import subprocess
import time

from support.fake_service import Reply


def decoded(part):
    assert not set(part) & set("+/=")
    return base64.urlsafe_b64decode(part + "==")


class FakeApp:
    """Grants `token`, with `permissions`. `settings` replace those of a token."""

    def __init__(self, service, folder, api, repository, token, permissions):
        self.folder, self.token, self.permissions = folder, token, permissions
        subprocess.run(["openssl", "genrsa", "-traditional", "-out", folder / "app.pem", "1024"], check=True,
                       capture_output=True)
        self.installation = f"{api}/repos/{repository}/installation"
        self.grant = f"{api}/app/installations/77/access_tokens"
        del service.settings["token_env"]
        service.settings |= {"app_id": 4242, "app_key_file": "app.pem"}
        service.route("GET", self.installation, lambda request: self.refusal(request) or {"id": 77})
        service.route("POST", self.grant, lambda request: self.refusal(request) or Reply(
            201, {"token": self.token, "permissions": self.permissions}))

    def refusal(self, request):
        header, payload, signature = request.headers["Authorization"].removeprefix("Bearer ").split(".")
        (self.folder / "signature").write_bytes(decoded(signature))
        check = subprocess.run(["openssl", "dgst", "-sha256", "-prverify", "app.pem", "-signature", "signature"],
                               input=f"{header}.{payload}".encode(), cwd=self.folder, capture_output=True)
        claim, now = json.loads(decoded(payload)), time.time()
        if (check.returncode or json.loads(decoded(header))["alg"] != "RS256" or claim["iss"] != 4242
                or not claim["iat"] <= now < claim["exp"] <= now + 600):
            return Reply(401, {"message": "A JSON web token could not be decoded"})
        return None
