"""Plants a data race in a small C project, and lets a daemon and two workers find its commit and lines from one
CI log."""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import made_up
import project

BUILD = Path(__file__).resolve().parents[2] / "build"
BUILD_LINE = "gcc -g -pthread -o test_cache test_cache.c src/*.c"
SETTINGS = {"repository": "project", "branches": ["main"], "build": BUILD_LINE, "test": "./test_cache",
            "stress": "host", "hunts": {"budget": "3m"}}


class Demo:
    def __init__(self, home: Path, cleanup: ExitStack) -> None:
        self.home, self.cleanup = home, cleanup
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("HEISEN_")}
        self.env |= {"HEISEN_DB": str(home / "heisen.db"), "XDG_CACHE_HOME": str(home / "cache")}

    def heisen(self, *arguments: str, stdin: str = "") -> str:
        return subprocess.check_output([BUILD / "heisen", *arguments], env=self.env, cwd=self.home, text=True,
                                       input=stdin)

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

    def start_worker(self, name: str, *arguments: str) -> None:
        token = self.heisen("token", "create", "--role", "worker").strip()
        self.start(name, "heisen-worker", "--name", name, *arguments, token=token)

    def start_fleet(self, projects: dict[str, object]) -> None:
        (self.home / "heisen.yaml").write_text(json.dumps({"projects": projects, "pools": {}}))
        admin = self.heisen("token", "create", "--role", "admin").strip()
        daemon = self.start("daemon", "heisen", "serve", "--config", "heisen.yaml", "--listen", "127.0.0.1:0")
        while not (listening := re.search(r"listening on (\S+)\n", log := (self.home / "daemon.log").read_text())):
            if daemon.poll() is not None:
                sys.exit(log)
            time.sleep(0.05)
        self.env |= {"HEISEN_SERVER": listening[1], "HEISEN_TOKEN": admin}
        for name in ("worker-1", "worker-2"):
            self.start_worker(name, "--slots", "1")
        print(f"A daemon listens on {listening[1]}, with two workers.")

    def play_ci(self) -> None:
        """Runs the test until it fails, as CI would over many nights, and keeps that log."""
        folder = self.home / "project"
        subprocess.run(BUILD_LINE, shell=True, cwd=folder, check=True)
        runs = 1
        while (run := subprocess.run(["./test_cache"], cwd=folder, capture_output=True, text=True)).returncode == 0:
            runs += 1
        (self.home / "ci.log").write_text(f"+ {BUILD_LINE}\n+ ./test_cache\n{run.stderr}Aborted\n")
        print(f"CI passes {runs - 1:,} times, and then fails once.")

    def await_hunt(self, cluster: str) -> None:
        while not (hunts := json.loads(self.heisen("show", "--json", cluster))["hunts"]):
            time.sleep(0.1)
        print("\nThe daemon has started a hunt by itself.", flush=True)
        self.heisen("hunt", "--resume", str(hunts[0]["id"]))

    def find_race(self, planted: str) -> bool:
        self.play_ci()
        head = subprocess.check_output(["git", "rev-parse", "--short", "main"], cwd=self.home / "project", text=True)
        self.show("ingest", "--project", "demo", "--commit", head.strip(), "--branch", "main", "--job", "tests",
                  "ci.log")
        cluster = json.loads(self.heisen("list", "--json"))["clusters"][0]["id"]
        self.await_hunt(cluster)
        self.show("show", cluster)
        self.show("triage", "--dry-run")
        shown = json.loads(self.heisen("show", "--json", cluster))
        named = (shown["culprit"] or {}).get("commit")
        print(f"\nThe race was planted in {planted[:12]}: heisen {'named it' if named == planted else 'MISSED it'}.")
        hunt = json.loads(self.heisen("hunt", "--json", "--resume", str(shown["hunts"][0]["id"])))
        if lines := hunt.get("source_lines"):
            print(f"The test {hunt['on_demand']}:\n\n{textwrap.indent(lines, '    ')}")
        return named == planted and bool(lines)

    def make_up_history(self) -> None:
        print(f"\nMaking up {made_up.DAYS} days of CI for a second project, '{made_up.NAME}'...", flush=True)
        rng = random.Random(1)
        commits = made_up.create(self.home / made_up.NAME, rng)
        for platform in made_up.PLATFORMS:
            self.start_worker(f"pretend-{platform}", "--slots", "2", "--platform", platform)
        clusters = {}
        for report, options in made_up.reports(commits, rng):
            for failure in json.loads(self.heisen("ingest", "--json", *options, "-", stdin=report))["failures"]:
                clusters[failure["test"]] = failure["cluster"]
        for bug in made_up.BUGS:
            if bug.hunted:
                self.heisen("hunt", "--detach", clusters[bug.test])
        self.heisen("nightly", "--detach", "--project", made_up.NAME)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--serve", action="store_true",
                        help="then add a made-up history, and leave the web pages up until Ctrl-C")
    serve = parser.parse_args().serve
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="heisen-demo-")))
        planted = project.create(home / "project", random.Random())
        print(f"\nOne of a project's {project.COMMITS} commits brings a data race. heisen is not told which.")
        (home / "stress.json").write_text(json.dumps(made_up.PROFILE))
        demo = Demo(home, cleanup)
        demo.start_fleet({"demo": SETTINGS, made_up.NAME: made_up.SETTINGS} if serve else {"demo": SETTINGS})
        found = demo.find_race(planted)
        if serve:
            demo.make_up_history()
            print(f"\nOpen {demo.heisen('sign-in').strip()}\n"
                  f"For another link: build/heisen sign-in --db {home / 'heisen.db'}\n"
                  "Ctrl-C stops the demo and deletes its data.", flush=True)
            with suppress(KeyboardInterrupt):
                signal.pause()
    return 0 if found else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(1)
