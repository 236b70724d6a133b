"""Workers are killed, paused and cut off, as a seed dictates, while a hunt goes on.

The daemon and each worker have a network namespace of their own, joined by veth pairs. Nothing touches this machine's
network, so the test reaches the daemon through its database.
"""

import json
import os
import random
import re
import signal
import subprocess
import time

import pytest
from support.planted import FAILURE
from support.programs import BUILD, PATIENCE_S, wait_for

WORKERS = 3
LEASE_S = 1
HUB = "192.0.2.1"  # reserved for documentation
PORT = 7337


class Namespace:
    """A network that lasts as long as the process that holds it."""

    def __init__(self, heisen, *prefix):
        holder = heisen.start(*prefix, "sh", "-c", "echo ready; exec sleep infinity")
        holder.wait_for_output("ready")
        self.pid = holder.popen.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--user", "--net", "--preserve-credentials"]

    def ip(self, *commands):
        subprocess.run([*self.enter, "ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True)


class Host:
    def __init__(self, heisen, hub, number):
        self.heisen, self.hub, self.name = heisen, hub, f"host{number}"
        self.token = heisen.token("worker")
        self.network = Namespace(heisen, *hub.enter, "unshare", "--net")
        hub.ip(f"link add {self.name} type veth peer name wire netns {self.network.pid}",
               f"link set {self.name} master hub up")
        self.network.ip(f"address add 192.0.2.{10 + number}/24 dev wire", "link set wire up")
        self.start()

    def start(self):
        self.worker = self.heisen.start(
            *self.network.enter, BUILD / "heisen-worker", "--server", f"http://{HUB}:{PORT}", "--name", self.name,
            "--host", self.name, "--cache", self.heisen.home / f"cache-{self.name}",
            env={"HEISEN_TOKEN": self.token, "no_proxy": HUB})

    # Each of these begins a mishap, and gives what ends it.

    def kill(self):
        self.worker.kill()
        return self.start

    def pause(self):
        self.worker.send(signal.SIGSTOP)
        return lambda: self.worker.send(signal.SIGCONT)

    def cut_off(self):
        """Packets vanish, and neither end is told."""
        self.hub.ip(f"link set {self.name} nomaster")
        return lambda: self.hub.ip(f"link set {self.name} master hub")


def start_daemon(heisen, project):
    hub = Namespace(heisen, "unshare", "--user", "--map-root-user", "--net")
    hub.ip("link add hub address 02:00:00:00:00:01 type bridge", f"address add {HUB}/24 dev hub", "link set hub up")
    (heisen.home / "heisen.yaml").write_text(json.dumps(
        {"behind_tls_proxy": True, "lease": LEASE_S, "pools": {}, "projects": {"default": project}}))
    heisen.start(*hub.enter, BUILD / "heisen", "serve", "--config", "heisen.yaml", "--listen",
                 f"{HUB}:{PORT}").wait_for_output("listening on")
    return hub


def harass(heisen, hosts, rng, gate):
    """Until the hunt ends. The first three mishaps, one of each kind, surely strike a job and last until it has gone to
    another worker; runs wait at the gate meanwhile."""
    kinds = [Host.kill, Host.pause, Host.cut_off]
    for kind in rng.sample(kinds, len(kinds)):
        lease, name = wait_for(lambda: heisen.sql("SELECT lease, worker FROM jobs JOIN leases ON secret = lease"))[0]
        mend = kind(next(host for host in hosts if host.name == name))
        wait_for(lambda: not heisen.sql("SELECT 1 FROM jobs WHERE lease = ?", lease), "the lease to lapse")
        mend()
    gate.touch()
    deadline = time.monotonic() + 3 * PATIENCE_S
    while heisen.sql("SELECT state FROM hunts") == [("running",)]:
        assert time.monotonic() < deadline, "the hunt does not end"
        mends = [rng.choice(kinds)(host) for host in rng.sample(hosts, rng.randint(1, WORKERS - 1))]
        for mend in mends:
            time.sleep(rng.uniform(0, 2 * LEASE_S))
            mend()
        time.sleep(rng.uniform(0, 0.5))


@pytest.mark.parametrize("seed", map(int, os.environ.get("HEISEN_CHAOS_SEEDS", "1 2").split()))
def test_the_hunt_finds_the_culprit_and_counts_no_run_twice(heisen, plant, seed):
    planted, gate = plant(commits=64, seed=seed), heisen.home / "gate"
    test = f"until [ -e {gate} ]; do sleep 0.02; done; sleep 0.3; ./test.sh"
    hub = start_daemon(heisen, planted.project | {"test": test})
    hosts = [Host(heisen, hub, number) for number in range(WORKERS)]
    heisen.ingest(FAILURE)

    harass(heisen, hosts, random.Random(seed), gate)

    assert heisen.sql("SELECT verdict, culprit FROM hunts") == [("culprit", planted.culprit)]
    counted = heisen.sql("SELECT commit_id, sum(runs), sum(hits), sum(passes) FROM observation_hits GROUP BY 1")
    for commit, runs, hits, passes in counted:
        index = planted.commits.index(commit)
        assert runs == hits + passes <= len((planted.ledger / str(index)).read_text().splitlines())
        assert hits == 0 or index >= planted.culprit_index
    # A job that ran twice has two lines in the workers' logs, and must stand for just one of them.
    logs = "".join(process.output() for process in heisen.processes)
    logged = {tuple(map(int, line)) for line in re.findall(r"job (\d+) at \w+: done, (\d+) passed, (\d+) failed", logs)}
    observed = heisen.sql("SELECT job_id, passes, runs - passes FROM observations")
    assert set(observed) <= logged and len(observed) == len({job for job, _, _ in observed})
    assert heisen.sql("SELECT runs FROM hunts") == heisen.sql("SELECT sum(runs) FROM observations")
    assert heisen.sql("SELECT DISTINCT status FROM observations") == [("ran",)]
    assert heisen.sql("SELECT count(DISTINCT host) > 1 FROM observations") == [(1,)]
