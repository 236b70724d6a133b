"""Outside programs and documents that the suite installs under build/, and a Gitea of a test's own."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import tarfile
import tempfile
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.conda import conda_programs
from support.programs import ROOT, Process, wait_for

INSTALLED = ROOT / "build" / "outside"
OPENAPI_VERSION = "24.0.0"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
GITEA_SETTINGS = """RUN_USER = {user}
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[api]
MAX_RESPONSE_ITEMS = 7
[database]
DB_TYPE = sqlite3
PATH = {home}/gitea.db
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[actions]
ENABLED = false
"""


def github_description(name):
    """GitHub's own OpenAPI description, as its Octokit project publishes it."""
    archive = INSTALLED / f"octokit-openapi-{OPENAPI_VERSION}.tgz"
    if not archive.exists():
        INSTALLED.mkdir(parents=True, exist_ok=True)
        path = os.environ["PATH"] + ("" if shutil.which("npm") else f":{conda_programs('node', 'nodejs=20')}")
        subprocess.run(["npm", "pack", "--silent", f"@octokit/openapi@{OPENAPI_VERSION}"], cwd=INSTALLED, check=True,
                       env=os.environ | {"PATH": path})
    with tarfile.open(archive) as members:
        return json.load(next(members.extractfile(member) for member in members
                              if member.name == f"package/generated/{name}.json"))


class Gitea:
    def __init__(self, url, token, make_user=None):
        self.url, self.token, self.make_user = url, token, make_user

    def add_user(self, name):
        """The same server, as that user."""
        return Gitea(self.url, self.make_user(name))

    def send(self, method, target, body, headers):
        """The status, the body and the headers."""
        try:
            reply = OPENER.open(urllib.request.Request(self.url + target, body or None, headers, method=method))
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, reply.read(), reply.headers

    def call(self, method, path, **fields):
        status, body, _ = self.send(method, "/api/v1" + path, fields and json.dumps(fields).encode(),
                                    {"Authorization": f"token {self.token}", "Content-Type": "application/json"})
        assert status // 100 == 2, body
        return json.loads(body) if body.startswith((b"{", b"[")) else body.decode()

    def issues(self, repository):
        found, page = {}, 1
        while issues := self.call("GET", f"/repos/{repository}/issues?state=all&page={page}"):
            found, page = found | {issue["number"]: issue for issue in issues}, page + 1
        return found

    def is_up(self):
        try:
            return self.send("GET", "/api/healthz", None, {})[0] == 200
        except OSError:
            return False


@contextmanager
def running_gitea():
    """It refuses to run as root, and another user may not reach build/: so it runs from a copy."""
    with ExitStack() as cleanup:
        home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="heisen-gitea-")))
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        shutil.copy(conda_programs("gitea", "gitea=1.25.5") / "gitea", home)
        (home / "app.ini").write_text(GITEA_SETTINGS.format(user=user.pw_name, home=home, port=port))
        for path in (home, home / "app.ini"):
            os.chown(path, user.pw_uid, user.pw_gid)
        command = [home / "gitea", "-c", home / "app.ini"]
        options = {"user": user.pw_uid, "group": user.pw_gid, "cwd": home,
                   "env": {"HOME": home, "PATH": "/usr/bin:/bin"}}

        def run(words):
            return subprocess.check_output(command + words.split(), text=True, **options)

        def make_user(name):
            run(f"admin user create --username {name} --random-password --email {name}@example.invalid "
                "--must-change-password=false")
            return run(f"admin user generate-access-token -u {name} --raw "
                       "--scopes write:issue,write:repository,write:user,write:misc").split()[-1]

        run("migrate")
        token = make_user("bot")
        cleanup.callback(Process([*command, "web"], home / "web.log", **options).kill)
        gitea = Gitea(f"http://127.0.0.1:{port}", token, make_user)
        wait_for(gitea.is_up, "Gitea to start")
        yield gitea
