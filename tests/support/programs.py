"""The built programs, run as users run them, each test in a home of its own."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEISEN_BUILD_DIR", ROOT / "build"))
PATIENCE_S = int(os.environ.get("HEISEN_TEST_PATIENCE_S", 180))  # only ever reached by a test that is failing
CI_MARKERS = ("GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD", "JENKINS_URL", "GITHUB_BASE_REF", "GITHUB_STEP_SUMMARY")


def wait_for(condition, what="a condition", patience_s=PATIENCE_S):
    """The condition's first true value."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class Process:
    """A program in the background, with its output in a file."""

    def __init__(self, command, log, **options):
        self.log, self.was_paused = log, False
        with open(log, "wb") as output:
            self.popen = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, stdout=output,
                                          stderr=output, start_new_session=True, **options)

    def output(self):
        return self.log.read_text(errors="replace")

    def wait_for_output(self, pattern):
        def found():
            ended = self.popen.poll() is not None
            match = re.search(pattern, self.output())
            assert match or not ended, f"it exited with {self.popen.returncode}:\n{self.output()}"
            return match
        return wait_for(found, pattern)

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.popen.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def send(self, number):
        self.was_paused |= number == signal.SIGSTOP
        self.popen.send_signal(number)

    def stop(self, number=signal.SIGTERM):
        """The exit status."""
        self.send(number)
        # A needless SIGCONT can cancel the stop that LeakSanitizer waits for as the program exits.
        if self.was_paused:
            self.send(signal.SIGCONT)
        return self.popen.wait(PATIENCE_S)

    def kill(self):
        self.stop(signal.SIGKILL)


class Heisen:
    """The heisen command, on a database of its own."""

    def __init__(self, home):
        self.home = home
        self.db = home / "heisen.db"
        self.processes, self.held_ports = [], []
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(("HEISEN_", "GIT_")) and name not in CI_MARKERS}
        self.env |= {f"XDG_{kind}_HOME": str(home / kind.lower()) for kind in ("CACHE", "CONFIG", "STATE")}
        self.env |= {"HEISEN_DB": str(self.db), "no_proxy": "127.0.0.1,localhost"}

    def run(self, *arguments, status=0, env=None, cwd=None, input=None):
        """Checks the exit status, unless that is None."""
        done = subprocess.run([BUILD / "heisen", *map(str, arguments)], env=self.env | (env or {}),
                              cwd=cwd or self.home,
                              input=input or "", capture_output=True, text=True, timeout=PATIENCE_S)
        assert status is None or done.returncode == status, f"exit status {done.returncode}:\n{done.stderr}"
        assert "Sanitizer" not in done.stderr, done.stderr
        return done

    def json(self, command, *arguments, **options):
        return json.loads(self.run(command, "--json", *arguments, **options).stdout)

    def ingest(self, text, *arguments, **options):
        """The cluster of the one failure in text."""
        (failure,) = self.json("ingest", *arguments, "-", input=text, **options)["failures"]
        return failure["cluster"]

    def token(self, role, *arguments):
        return self.run("token", "create", "--role", role, *arguments).stdout.strip()

    def sql(self, query, *parameters):
        with closing(sqlite3.connect(self.db, timeout=PATIENCE_S)) as connection, connection:
            return connection.execute(query, parameters).fetchall()

    def start(self, *command, env=None, cwd=None):
        """Any program, stopped at the end of the test. A bare name is one of ours."""
        program = BUILD / command[0] if command[0] in ("heisen", "heisen-worker") else command[0]
        log = self.home / f"{Path(program).name}-{len(self.processes)}.log"
        process = Process([program, *command[1:]], log, env=self.env | (env or {}), cwd=cwd or self.home)
        self.processes.append(process)
        return process

    def hold_port(self):
        """A loopback port that no other test is given, even while the daemon that listens on it is down."""
        held = socket.socket()
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        self.held_ports.append(held)
        return held.getsockname()[1]

    def serve(self, config=None, **options):
        return Daemon(self, config or {}, **options)

    def close(self):
        # A worker that drains waits for its daemon to take the last result.
        for process in sorted(reversed(self.processes), key=lambda process: "heisen-worker" not in process.log.name):
            if "heisen-worker" in process.log.name:
                process.send(signal.SIGINT)
            if process.popen.poll() is None:
                process.stop()
        for held in self.held_ports:
            held.close()
        for process in self.processes:
            # pytest shows this if the test failed.
            print(f"--- {process.log.name}\n{process.output()[-3000:]}")
        assert not [process.log for process in self.processes if "Sanitizer" in process.output()]


class Daemon:
    """heisen serve on loopback. JSON is YAML, so the configuration is a dict."""

    def __init__(self, heisen, config, env=None):
        self.heisen, self.env = heisen, env
        self.config = heisen.home / "heisen.yaml"
        self.configure(config)
        self.address = f"127.0.0.1:{heisen.hold_port()}"
        self.admin = heisen.token("admin")
        self.start()

    def configure(self, config):
        """There are no pools unless config names some, or gives ... to leave the key out."""
        config = {key: value for key, value in ({"pools": {}} | config).items() if value is not ...}
        self.config.write_text(json.dumps(config, indent=1, default=str))

    def start(self):
        """A second start uses the same port."""
        self.process = self.heisen.start("heisen", "serve", "--config", self.config, "--listen", self.address,
                                         env=self.env)
        self.url, self.address = self.process.wait_for_output(r"listening on (https?://(\S+))\n").group(1, 2)
        self.client_env = {"HEISEN_SERVER": self.url, "HEISEN_TOKEN": self.admin}

    def request(self, method, path, body=None, token=..., headers=None, **query):
        """The status and the reply, parsed if it is JSON. The token is an admin's by default."""
        token = self.admin if token is ... else token
        data = json.dumps(body).encode() if isinstance(body, dict) else body.encode() if isinstance(body, str) else body
        request = urllib.request.Request(self.url + path + ("?" + urllib.parse.urlencode(query) if query else ""), data,
                                         ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {}),
                                         method=method)
        try:
            reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE_S)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            content = reply.read()
            return reply.status, json.loads(content) if "json" in reply.headers.get("Content-Type", "") else content

    def call(self, method, path, body=None, **options):
        """The reply of a call to /api/v1 that must work."""
        status, reply = self.request(method, "/api/v1" + path, body, **options)
        assert status == 200, reply
        return reply

    def report(self, text, **origin):
        """The cluster of the one failure in text."""
        (failure,) = self.call("POST", "/reports", text, **origin)["failures"]
        return failure["cluster"]

    def worker(self, name, *arguments, slots=1):
        return self.heisen.start("heisen-worker", "--name", name, "--slots", slots, "--cache",
                                 self.heisen.home / f"cache-{name}", *arguments,
                                 env={"HEISEN_SERVER": self.url, "HEISEN_TOKEN": self.heisen.token("worker")})

    def wait_for_hunts(self, cluster):
        """The cluster, once it has had a hunt and none is running."""
        def ended():
            shown = self.call("GET", f"/clusters/{cluster}")
            return shown["hunts"] and all(hunt["state"] != "running" for hunt in shown["hunts"]) and shown
        return wait_for(ended, "the hunts to end")
