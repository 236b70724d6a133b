#!/usr/bin/python3
"""One daemon and a fleet of simulated workers, which really lease, renew and answer the jobs of real hunts.

idle: one hunt runs one job at a time while everyone else waits. Timed from sending a result until some worker has
      the next job, so it includes storing the result and planning.
busy: more hunts than the fleet can serve. Timed from sending a request for a lease until the reply has been read.

Exits 1 if either misses its target.
"""

import argparse
import asyncio
import gc
import json
import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.planted import FAILURE, write_history  # noqa: E402
from support.programs import Heisen  # noqa: E402

PLATFORM = "linux-x86-64"
COMMITS = 256
FAILURE_RATE = 0.05
MOST_RUNS = 5
CACHED_BUILDS = 8
RENEWAL_S = 5
JOBS_PER_HUNT = 16
MOST_IDLE_JOBS = 300
TARGETS_MS = {"idle": 100, "busy": 50}


class Connection:
    """As little HTTP as will do, so that this script is not what is measured."""

    async def open(self, address, token):
        self.reader, self.writer = await asyncio.open_connection(*address.split(":"))
        self.headers = f"HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\nContent-Length:"
        return self

    async def post(self, path, body):
        data = json.dumps(body)
        self.writer.write(f"POST /api/v1{path} {self.headers} {len(data)}\r\n\r\n{data}".encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(head.split(b"Content-Length: ")[1].split(b"\r")[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{path}: {reply.decode()}")
        return json.loads(reply)


class Fleet:
    def __init__(self, daemon, commits):
        self.daemon, self.token = daemon, daemon.heisen.token("worker")
        self.is_bad = {commit: index >= COMMITS // 3 for index, commit in enumerate(commits)}
        self.rng = random.Random(1)
        self.job_s = 0.02
        self.last_result = None
        self.reset()

    def reset(self):
        self.lease_ms, self.gap_ms, self.counted = [], [], 0

    def outcome(self, job):
        passes, failures = 0, []
        for _ in range(min(job["runs"], MOST_RUNS)):
            if not self.is_bad[job["source"]["commit"]] or self.rng.random() >= FAILURE_RATE:
                passes += 1
                continue
            failures.append({"exit_code": 134, "seconds": 1, "output": FAILURE})
            if job["stop_at_failure"]:
                break
        return {"lease": job["lease"], "status": "done", "passes": passes, "pass_seconds": passes, "failures": failures,
                "first_pass": {"exit_code": 0, "seconds": 1, "output": "passed\n"}}

    async def hold(self, connection, job):
        left_s = self.job_s * self.rng.uniform(0.2, 1.8)
        while left_s > RENEWAL_S:
            await asyncio.sleep(RENEWAL_S)
            left_s -= RENEWAL_S
            await connection.post(f"/jobs/{job['id']}/renew", {"lease": job["lease"]})
        await asyncio.sleep(left_s)

    async def work(self, name):
        connection = await Connection().open(self.daemon.address, self.token)
        builds = []
        while True:
            asked = time.perf_counter()
            job = (await connection.post("/jobs/lease", {
                "protocol": 2, "worker": name, "host": name, "slot": 0, "slots": 1, "labels": [], "builds": builds,
                "platforms": [{"name": PLATFORM, "emulated": False}], "wait_ms": 30000}))["job"]
            if not job:
                continue
            self.lease_ms.append((time.perf_counter() - asked) * 1000)
            if self.last_result:
                self.gap_ms.append((time.perf_counter() - self.last_result) * 1000)
            await self.hold(connection, job)
            build = {"key": job["build"]["key"], "commit": job["source"]["commit"]}
            built = build not in builds
            builds = (builds + [build] * built)[-CACHED_BUILDS:]
            self.last_result = time.perf_counter()
            reply = await connection.post(f"/jobs/{job['id']}/result", self.outcome(job) | {
                "built": built, "build_seconds": built * 2, "builds": builds})
            self.counted += reply["counted"]


async def until(condition, what, patience_s=120):
    deadline = time.monotonic() + patience_s
    while not await asyncio.to_thread(condition):
        if time.monotonic() > deadline:
            raise RuntimeError(f"gave up waiting for {what}")
        await asyncio.sleep(0.25)


def summarise(name, samples_ms):
    """Whether the target was met."""
    ordered = sorted(samples_ms)
    p50, p99 = (ordered[int(share * len(ordered))] for share in (0.5, 0.99))
    print(f"{name}: {len(ordered)} leases, p50 {p50:.1f} ms, p99 {p99:.1f} ms (target {TARGETS_MS[name]}),"
          f" longest {ordered[-1]:.1f} ms", flush=True)
    return p99 < TARGETS_MS[name]


async def measure_idle(fleet):
    await asyncio.to_thread(fleet.daemon.report, FAILURE, project="alone")
    await until(lambda: len(fleet.gap_ms) >= MOST_IDLE_JOBS or
                fleet.daemon.heisen.sql("SELECT 1 FROM hunts WHERE state <> 'running'"), "the lone hunt")
    return summarise("idle", fleet.gap_ms)


async def measure_busy(fleet, options, projects):
    daemon, sql = fleet.daemon, fleet.daemon.heisen.sql
    fleet.job_s = options.job_seconds
    for project in projects:
        await asyncio.to_thread(daemon.report, FAILURE, project=project)
    await until(lambda: sql("SELECT count(phase) FROM hunts") == [(len(projects) + 1,)], "the hunts to begin")
    await asyncio.sleep(2 * options.job_seconds)

    fleet.reset()
    cpu_before = daemon.process.cpu_seconds()
    await asyncio.sleep(options.seconds)
    cpu = daemon.process.cpu_seconds() - cpu_before
    met = summarise("busy", fleet.lease_ms)
    ((leased, hunts),) = sql("SELECT count(lease), count(DISTINCT hunt_id) FROM jobs")
    print(f"      {fleet.counted / options.seconds:.0f} results a second,"
          f" for {1000 * cpu / fleet.counted:.1f} ms of the daemon's CPU each;"
          f" at the end {leased} jobs leased, of {hunts} hunts; load average {os.getloadavg()[0]:.1f}")
    return met


async def measure(fleet, options, projects):
    workers = [asyncio.create_task(fleet.work(f"worker-{number}")) for number in range(options.workers)]
    await until(lambda: fleet.daemon.heisen.sql("SELECT count(*) FROM workers") == [(options.workers,)], "the workers")
    gc.disable()
    met = [await measure_idle(fleet), await measure_busy(fleet, options, projects)]
    for worker in workers:
        if not worker.cancel():
            worker.result()
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workers", type=int, default=1000)
    parser.add_argument("--job-seconds", type=float, default=10, help="the mean length of a job")
    parser.add_argument("--seconds", type=float, default=20, help="how long the busy fleet is measured")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    with tempfile.TemporaryDirectory() as folder:
        heisen = Heisen(Path(folder))
        commits = write_history(heisen.home / "repository", [{"file": str(index)} for index in range(COMMITS)])
        projects = [f"project-{number}" for number in range(1 + 2 * options.workers // JOBS_PER_HUNT)]
        daemon = heisen.serve({"projects": {
            name: {"repository": "repository", "build": f"make {name}", "test": "./test", "platforms": PLATFORM,
                   "hunts": {"jobs": 1 if name == "alone" else JOBS_PER_HUNT, "budget": "24h"}}
            for name in ["alone", *projects]}})
        try:
            print(f"{options.workers} workers, {os.cpu_count()} cores", flush=True)
            return 0 if asyncio.run(measure(Fleet(daemon, commits), options, projects)) else 1
        finally:
            daemon.process.stop()


if __name__ == "__main__":
    sys.exit(main())
