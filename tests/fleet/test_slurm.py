"""The Slurm pool, on a real Slurm of three nodes. They are all this machine, and listen on loopback alone."""

import getpass
import ipaddress
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.cluster import add_pool, free_ports, live_tokens
from support.planted import FAILURE
from support.programs import BUILD, wait_for

NODES = {"n1": "intel", "n2": "arm", "n3": "arm64"}
CONFIGURATION = """ClusterName=heisen
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,bf_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
ReturnToService=2
{nodes}
PartitionName=main Nodes=ALL Default=YES State=UP
"""


class Slurm:
    def __init__(self, heisen, folder):
        # Slurm binds whatever the machine's name resolves to.
        host = socket.gethostname()
        assert all(ipaddress.ip_address(found[4][0]).is_loopback for found in socket.getaddrinfo(host, None)), \
            f"{host} must resolve to a loopback address"
        host = host.partition(".")[0]
        port, *node_ports = free_ports(1 + len(NODES))
        nodes = "\n".join(f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={node_port} CPUs=2"
                          f" Features={feature}"
                          for (name, feature), node_port in zip(NODES.items(), node_ports))
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(host=host, port=port, user=getpass.getuser(), folder=folder, nodes=nodes))
        heisen.env["SLURM_CONF"] = str(folder / "slurm.conf")
        self.env, self.folder = heisen.env, folder

        self.run("/usr/sbin/mungekey", "--create", f"--keyfile={folder}/munge.key")
        heisen.start("/usr/sbin/munged", "--foreground", f"--socket={folder}/munge.socket",
                     f"--key-file={folder}/munge.key", f"--pid-file={folder}/munged.pid",
                     f"--seed-file={folder}/munge.seed")
        wait_for((folder / "munge.socket").exists)
        heisen.start("/usr/sbin/slurmctld", "-D").wait_for_output("Running as primary controller")
        for name in NODES:
            heisen.start("/usr/sbin/slurmd", "-D", "-N", name)
        wait_for(lambda: self.run("sinfo", "-Nh", "-o", "%T").split() == ["idle"] * len(NODES), "the nodes")

    def run(self, *command):
        return subprocess.run(command, env=self.env, check=True, capture_output=True, text=True).stdout

    def jobs(self):
        return self.run("squeue", "-h", "-o", "%i").split()


@pytest.fixture
def slurm(heisen):
    # Short, for the paths of sockets; and munge wants everyone to be able to reach its own.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        cluster = Slurm(heisen, Path(folder))
        yield cluster
        cluster.run("scancel", "--user", getpass.getuser())
        wait_for(lambda: not cluster.jobs())
        for process in reversed(heisen.processes):
            process.stop()


def pool_in(heisen, **pool):
    (heisen.home / "shared").mkdir()
    settings = {"folder": heisen.home / "shared", "program": BUILD / "heisen-worker",
                "worker_options": f"--cache {heisen.home}/cache-nodes"}
    return {"use": "slurm", "workers": 2, "idle": "2s", "settings": settings} | pool


def test_a_hunt_completes_on_three_nodes_and_slurm_never_holds_a_token(heisen, plant, slurm):
    gate = heisen.home / "gate"
    planted = plant(condition='[ "$HEISEN_PLATFORM" = linux-arm64 ]',
                    on_pass=f"until [ -e {gate} ]; do sleep 0.02; done")
    platforms = ["linux-x86-64", "linux-arm", "linux-arm64"]
    # The nodes only bear the names of arches, so their workers are told what to pretend.
    arches = {arch: {"worker_options": f"--cache {heisen.home}/cache-{arch} --platform {arch}"}
              for arch in ("x86-64", "arm", "arm64")}
    arches["x86-64"]["constraint"] = "intel"
    daemon = heisen.serve(env={"DAEMONS_OWN": "hush"})
    add_pool(daemon, pool_in(heisen, platforms=platforms, arches=arches), planted.project | {"platforms": platforms})
    cluster = daemon.report(FAILURE, platform="linux-arm64")

    wait_for(lambda: heisen.sql("SELECT count(DISTINCT host) FROM leases") == [(len(NODES),)], "a job on each node")
    kept = slurm.run("scontrol", "show", "job").encode()
    kept += b"".join(path.read_bytes() for path in slurm.folder.glob("state/hash.*/job.*/*"))
    assert b"SLURMD_NODENAME" in kept and b"--token-file" in kept
    assert b"hsn_" not in kept and b"hush" not in kept
    assert {path.stat().st_mode & 0o777 for path in heisen.home.glob("shared/*.token")} == {0o600}
    gate.touch()

    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
    assert dict(heisen.sql("SELECT DISTINCT platform, host FROM observations")) == dict(zip(platforms, NODES))
    wait_for(lambda: not slurm.jobs() and not heisen.sql("SELECT 1 FROM pool_workers"), "idle workers to exit")
    assert live_tokens(heisen) == [] and not list(heisen.home.glob("shared/*.token"))


def test_a_constraint_that_no_node_has_is_reported_in_slurms_words(heisen, plant, slurm):
    daemon = heisen.serve()
    add_pool(daemon, pool_in(heisen), plant().project)
    cluster = daemon.report(FAILURE)
    wait_for(lambda: "Invalid feature specification" in heisen.run("show", cluster).stdout)


def test_a_job_that_stays_in_the_queue_is_cancelled(heisen, plant, slurm):
    slurm.run("scontrol", "update", "nodename=n3", "state=drain", "reason=repairs")
    daemon = heisen.serve()
    add_pool(daemon, pool_in(heisen, platforms="arm64", arrival="2s"), plant().project | {"platforms": "arm64"})
    daemon.report(FAILURE)
    daemon.process.wait_for_output("did not arrive in time")
    wait_for(lambda: "CANCELLED" in slurm.run("squeue", "-h", "-t", "all", "-o", "%T"))
