"""Plants a data race in a small C project, and lets a daemon and two workers find the commit from one CI log."""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import project

BUILD = Path(__file__).resolve().parents[2] / "build"
BUILD_LINE = "gcc -pthread -o test_cache test_cache.c src/*.c"
CONFIG = f"""pools: {{}}
projects:
  demo:
    repository: project
    branches: [main]
    build: {BUILD_LINE}
    test: ./test_cache
    stress: host
    hunts: {{budget: 3m}}
"""


class Demo:
    def __init__(self, home: Path, cleanup: ExitStack) -> None:
        self.home, self.cleanup = home, cleanup
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("HEISEN_")}
        self.env |= {"HEISEN_DB": str(home / "heisen.db"), "XDG_CACHE_HOME": str(home / "cache")}

    def heisen(self, *arguments: str) -> str:
        return subprocess.check_output([BUILD / "heisen", *arguments], env=self.env, cwd=self.home, text=True)

    def show(self, *arguments: str) -> None:
        print(f"\n$ heisen {' '.join(arguments)}", flush=True)
        subprocess.run([BUILD / "heisen", *arguments], env=self.env, cwd=self.home, check=True)

    def start(self, name: str, program: str, *arguments: str, token: str = "") -> subprocess.Popen[bytes]:
        with open(self.home / f"{name}.log", "wb") as log:
            process = subprocess.Popen([BUILD / program, *arguments], env=self.env | {"HEISEN_TOKEN": token},
                                       cwd=self.home, stdout=log, stderr=log, start_new_session=True)
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.terminate)
        return process

    def start_fleet(self) -> None:
        (self.home / "heisen.yaml").write_text(CONFIG)
        admin, worker = (self.heisen("token", "create", "--role", role).strip() for role in ("admin", "worker"))
        daemon = self.start("daemon", "heisen", "serve", "--config", "heisen.yaml", "--listen", "127.0.0.1:0")
        while not (listening := re.search(r"listening on (\S+)\n", log := (self.home / "daemon.log").read_text())):
            if daemon.poll() is not None:
                sys.exit(log)
            time.sleep(0.05)
        self.env |= {"HEISEN_SERVER": listening[1], "HEISEN_TOKEN": admin}
        for name in ("worker-1", "worker-2"):
            self.start(name, "heisen-worker", "--name", name, "--slots", "1", token=worker)
        print(f"A daemon listens on {listening[1]}, with two workers.")

    def play_ci(self) -> None:
        """Runs the test until it fails, as CI would over many nights, and keeps that log."""
        folder = self.home / "project"
        subprocess.run(BUILD_LINE, shell=True, cwd=folder, check=True)
        runs = 1
        while (run := subprocess.run(["./test_cache"], cwd=folder, capture_output=True, text=True)).returncode == 0:
            runs += 1
        (self.home / "ci.log").write_text(f"+ {BUILD_LINE}\n+ ./test_cache\n{run.stderr}Aborted\n")
        print(f"CI's run {runs} of the test fails.")

    def await_hunt(self, cluster: str) -> None:
        while not (hunts := json.loads(self.heisen("show", "--json", cluster))["hunts"]):
            time.sleep(0.1)
        print("\nThe daemon has started a hunt by itself.", flush=True)
        self.heisen("hunt", "--resume", str(hunts[0]["id"]))


def main() -> int:
    argparse.ArgumentParser(prog="scripts/demo", description=__doc__).parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="heisen-demo-")))
        planted = project.create(home / "project", random.Random())
        print(f"\nOne of a project's {project.COMMITS} commits brings a data race. heisen is not told which.")
        demo = Demo(home, cleanup)
        demo.start_fleet()
        demo.play_ci()
        head = subprocess.check_output(["git", "-C", home / "project", "rev-parse", "--short", "main"], text=True).strip()
        demo.show("ingest", "--project", "demo", "--commit", head, "--branch", "main", "--job", "tests", "ci.log")
        cluster = json.loads(demo.heisen("list", "--json"))["clusters"][0]["id"]
        demo.await_hunt(cluster)
        demo.show("show", cluster)
        named = (json.loads(demo.heisen("show", "--json", cluster))["culprit"] or {}).get("commit")
        print(f"\nThe race was planted in {planted[:12]}: heisen {'named it' if named == planted else 'MISSED it'}.")
        return 0 if named == planted else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(1)
