"""Times every query on a large database while reports arrive, and the commands on the same database.

    scripts/build && PYTHONPATH=tests python3 tests/bench/queries.py build/bench

The folder keeps the database (about 1 GB) for an hour. The exit status is 1 if a target is missed.
"""

import argparse
import http.client
import json
import os
import random
import resource
import statistics
import sys
import threading
import time
import urllib.parse
import uuid
from pathlib import Path

import large_database
from large_database import CLUSTERS, PLATFORMS, failure_text, junit, test_name
from support.programs import BUILD

TARGET_MS = 50
MOST_MS_PER_QUERY = 10_000
REPORTS_PER_S = 20


def queries(heisen):
    (hot,), (middling,) = heisen.sql("SELECT cluster_id FROM signatures WHERE id IN (1, 1000) ORDER BY id")
    filters = ["", "sort=failures", "project=default", "state=open", "state=blamed", "arch=arm64", "branch=main",
               "since=7d", "test=socket", "test=HandlesCase1234", "q=assertion", "q=socket+heap", "q=HandlesCase1234",
               "state=open&arch=arm64&branch=main&since=30d&q=socket", "branch=main&sort=failures", "since=30d"]
    paths = [f"clusters?{query}" for query in filters]
    paths += [f"clusters/{cluster}{part}" for cluster in (hot, middling) for part in ("", "/history", "/failures")]
    paths += [f"tests/history?name={test_name(test)}" for test in (1, 2, 1000)]
    paths += ["tests?q=HandlesCase19999", "tests", "projects", "hunts", "hunts?state=running", f"hunts?cluster={hot}",
              "hunts/1", "hunts/1/observations", "events", "workers", "nightly", "digest", "branches", "cost",
              "cost?days=7&sort=retries", "tests?sort=failures", "tests?sort=rate", "nightly?cells=false&limit=60",
              f"nightly/{large_database.NIGHTS}"]
    paths += ["quarantines", "quarantines/tests"]
    commands = [["list"], ["list", "--state", "open"], ["show", hot], ["history", hot], ["history", test_name(1)],
                ["search", "socket"], ["hunts"], ["digest"], ["cost"], ["check", "hot.xml"]]
    (heisen.home / "quarantined.xml").write_text(junit({2: 2}))
    commands.append(["check", "quarantined.xml"])
    for subject in [middling], ["--test", test_name(2)]:
        heisen.run("quarantine", *subject, "--reason", "to be timed")
    (heisen.home / "hot.xml").write_text(junit({1: 1}))
    return [("GET", "/api/v1/" + path, None) for path in paths] + [
        ("POST", "/api/v1/search", failure_text(1)), ("POST", "/api/v1/check/file", junit({1: 1})),
        ("POST", "/api/v1/check", json.dumps(heisen.json("explain", "hot.xml"))), ("GET", "/metrics", None)], commands


def call(connection, daemon, method, path, body):
    connection.request(method, path, body, {"Authorization": f"Bearer {daemon.admin}"})
    reply = connection.getresponse()
    content = reply.read()
    assert reply.status == 200, content


def run(heisen, words):
    heisen.run(*words, status=None if words[0] == "check" else 0)


def keep_reporting(daemon, stopping):
    rng, connection = random.Random(2), http.client.HTTPConnection(daemon.address)
    while not stopping.wait(1 / REPORTS_PER_S):
        cluster = rng.choice([1, rng.randrange(1, CLUSTERS)])
        origin = urllib.parse.urlencode({"run": uuid.uuid4(), "platform": rng.choice(PLATFORMS), "branch": "main"})
        results = junit({cluster: cluster}, range(cluster + 1, cluster + 50))
        call(connection, daemon, "POST", f"/api/v1/reports?{origin}", results)


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(name, action, cpu_s, rounds):
    """Prints a row, and says whether the target is met."""
    action()
    times_ms, cpu_before = [], cpu_s()
    while len(times_ms) < 2 or len(times_ms) < rounds and sum(times_ms) < MOST_MS_PER_QUERY:
        start = time.perf_counter()
        action()
        times_ms.append(1000 * (time.perf_counter() - start))
    p95 = statistics.quantiles(times_ms, n=20, method="inclusive")[-1]
    cpu_ms = 1000 * (cpu_s() - cpu_before) / len(times_ms)
    print(f"{statistics.median(times_ms):7.1f} {p95:7.1f} {cpu_ms:7.1f}  {name}", flush=True)
    return p95 < TARGET_MS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=BUILD / "large-database")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--only", default="", help="time only what has this in its name")
    options = parser.parse_args()
    heisen = large_database.cached(options.folder)
    calls, commands = queries(heisen)
    daemon, stopping = heisen.serve(), threading.Event()
    reporter = threading.Thread(target=keep_reporting, args=(daemon, stopping))
    reporter.start()
    try:
        connection = http.client.HTTPConnection(daemon.address)
        cases = [(request[1], lambda request=request: call(connection, daemon, *request), daemon.process.cpu_seconds)
                 for request in calls]
        cases += [(" ".join(["heisen", *words]), lambda words=words: run(heisen, words), children_cpu_s)
                  for words in commands]
        print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores; the daemon's CPU time includes the reports")
        print(" p50 ms  p95 ms  CPU ms")
        met = [measure(*case, options.rounds) for case in cases if options.only in case[0]]
        assert reporter.is_alive()
    finally:
        stopping.set()
        reporter.join()
        daemon.process.stop()
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
