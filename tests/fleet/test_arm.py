"""The cross-built programs, under qemu-user, against a real daemon."""

import json
import subprocess
from pathlib import Path

import pytest
from support.planted import FAILURE
from support.programs import ROOT, wait_for

EMULATORS = {"arm": "qemu-arm", "arm64": "qemu-aarch64"}


def emulated(arch, program):
    """The command that runs one of our programs, built for arch."""
    subprocess.run([ROOT / "scripts/cross-build", arch, program], check=True)
    build = ROOT / f"build-{arch}"
    return [EMULATORS[arch], "-L", build / "sysroot", build / program]


def start_worker(daemon, arch, *arguments):
    heisen = daemon.heisen
    # Older kernels give a worker no way to notice.
    flags = [] if Path("/proc/sys/kernel/arch").exists() else ["--emulated"]
    return heisen.start(*emulated(arch, "heisen-worker"), "--name", arch, "--cache", heisen.home / f"cache-{arch}",
                        *flags, *arguments, env={"HEISEN_SERVER": daemon.url, "HEISEN_TOKEN": heisen.token("worker")})


def test_a_bug_that_only_arm64_has_gets_a_rate_on_each_arch_and_a_culprit(heisen, plant):
    # The test's parent is a process of the worker, so only the worker that really is arm64 can see the bug.
    planted = plant(condition="grep -q build-arm64 /proc/$PPID/cmdline")
    platforms = ["linux-x86-64", "linux-arm", "linux-arm64"]
    project = {"platforms": platforms, "test": ["sh", "test.sh"]}
    daemon = heisen.serve({"projects": {"default": planted.project | project}})
    daemon.worker("x86-64")
    start_worker(daemon, "arm")
    start_worker(daemon, "arm64")

    cluster = daemon.report(FAILURE, commit=planted.bad, platform="linux-arm64")

    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
    rates = heisen.sql("SELECT platform, emulated, 1.0 * hits / (hits + passes) FROM rerun_rates WHERE commit_id = ?",
                       planted.bad)
    assert sorted(rates) == [("linux-arm", 1, 0), ("linux-arm64", 1, 0.5), ("linux-x86-64", 0, 0)]
    assert sorted(heisen.sql("SELECT DISTINCT platform, worker FROM observations")) == [
        ("linux-arm", "arm"), ("linux-arm64", "arm64"), ("linux-x86-64", "x86-64")]
    shown = heisen.run("show", cluster).stdout
    assert all(platform in shown for platform in platforms) and "emulated" in shown


@pytest.mark.parametrize("arch", EMULATORS)
def test_a_board_runs_what_another_worker_built_once(heisen, plant, arch):
    planted = plant(on_pass="test ! -e .git && test ! -e build.sh && [ $(wc -c <large.built) = 4500000 ]")
    # Larger than one part of an upload, even when compressed.
    build = "./build.sh && head -c 4500000 /dev/urandom >large.built"
    project = {"platforms": [arch], "build_on": "x86-64", "build": build, "outputs": ["*.built", "test.sh"]}
    daemon = heisen.serve({"projects": {"default": planted.project | project}})
    daemon.worker("builder")
    start_worker(daemon, arch, "--no-build", "--slots", "2")

    assert daemon.wait_for_hunts(daemon.report(FAILURE, commit=planted.bad))["culprit"]["commit"] == planted.culprit

    built = (planted.ledger / "builds").read_text().split()
    # Only the proof builds a commit again, from clean.
    proof = {str(planted.culprit_index), str(planted.culprit_index - 1)}
    assert all(built.count(index) <= 1 + (index in proof) for index in built)
    assert heisen.sql("SELECT DISTINCT worker FROM observations WHERE runs > 0") == [(arch,)]
    assert heisen.sql("SELECT count(*) FROM clusters") == [(1,)]
    assert not (heisen.home / f"cache-{arch}" / "mirrors").exists()


@pytest.mark.parametrize("arch", EMULATORS)
def test_nothing_outlives_a_run_or_a_killed_worker_under_emulation(heisen, plant, arch):
    pids, hold = heisen.home / "pids", heisen.home / "hold"
    test = (f"(setsid env -i sleep 1000 & echo $! >>{pids}); "
            f"if [ $(wc -l <{pids}) = 5 ]; then touch {hold}; sleep 1000; fi")
    daemon = heisen.serve({"projects": {"default": plant().project | {"platforms": [arch], "test": test}}})
    worker = start_worker(daemon, arch)
    daemon.report(FAILURE)
    wait_for(hold.exists)
    *finished, current = [Path("/proc", pid, "exe") for pid in pids.read_text().split()]
    assert not any(program.exists() for program in finished) and current.exists()
    worker.kill()
    wait_for(lambda: not current.exists(), "the last run's process to go")


def test_heisen_itself_bisects_on_arm64(heisen, plant):
    planted = plant()
    done = subprocess.run([*emulated("arm64", "heisen"), "bisect", "--json", "--good", planted.good, "--build",
                           "./build.sh", "--", "./test.sh"], cwd=planted.path, env=heisen.env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["commits"] == [planted.culprit]
