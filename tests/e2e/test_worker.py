"""heisen-worker as a program: its options, its token, its signals and its disk."""

import re
import signal
import subprocess

import pytest
from support.planted import FAILURE
from support.programs import BUILD, PATIENCE_S, wait_for

SMALL_DISK = "mkdir small; mount -t tmpfs -o size=8M none small"


@pytest.mark.parametrize("arguments, message", [
    (["--slots", "0"], "--slots"),
    (["--platform", "sparc"], "not a platform"),
    (["--cache-size", "20"], "such as 500M"),
    (["--idle-exit", "soon"], "duration"),
    (["--token-file", "missing"], "missing"),
    (["--server", "daemon"], "must start with https://"),
    (["--token", "secret"], "--token"),
])
def test_a_wrong_option_is_named(heisen, arguments, message):
    worker = heisen.start("heisen-worker", *arguments, env=heisen.serve().client_env)
    assert worker.popen.wait(PATIENCE_S) == 2 and message in worker.output()


def test_a_refused_token_is_fatal_and_an_idle_worker_exits(heisen):
    daemon = heisen.serve()
    for token, status in (("wrong", 1), (heisen.token("read"), 1), (heisen.token("worker"), 0)):
        (heisen.home / "token").write_text(token + "\r\n")
        worker = heisen.start("heisen-worker", "--server", daemon.url, "--token-file", "token", "--idle-exit",
                              "1h" if status else "100ms")
        assert worker.popen.wait(PATIENCE_S) == status
        assert ("refused the token" in worker.output()) == bool(status)


def test_sigterm_lets_a_run_finish_and_no_run_can_see_the_token(heisen, plant):
    seen, gate = heisen.home / "seen", heisen.home / "gate"
    test = (f"cat /proc/$$/environ /proc/$PPID/environ >{seen}.new; mv {seen}.new {seen}; "
            f"until [ -e {gate} ]; do sleep 0.02; done")
    daemon = heisen.serve({"projects": {"default": plant().project | {"test": test}}})
    token = heisen.token("worker")
    worker = heisen.start("heisen-worker", env={"HEISEN_SERVER": daemon.url, "HEISEN_TOKEN": token})
    daemon.report(FAILURE)
    wait_for(seen.exists)
    worker.send(signal.SIGTERM)
    worker.wait_for_output("another signal")
    gate.touch()
    assert worker.popen.wait(PATIENCE_S) == 0
    assert heisen.sql("SELECT sum(runs) FROM observations") == [(1,)]
    assert b"HEISEN_SLOT" in seen.read_bytes() and token.encode() not in seen.read_bytes()


@pytest.mark.parametrize("env, expected", [
    ({}, "-count=1 -tags=saved"),
    ({"GOFLAGS": "{inherited} -race"}, "-count=1 -tags=saved -race"),
    ({"GOFLAGS": "-race"}, "-count=1 -race"),
    ({"GOENV": "off"}, "-count=1"),
])
def test_go_keeps_the_flags_that_were_saved_on_the_worker(heisen, plant, env, expected):
    saved = heisen.home / "settings" / "go" / "env"
    saved.parent.mkdir(parents=True)
    saved.write_text("GOPROXY=off\nGOFLAGS=-tags=saved\n")
    project = {"test": f"echo $GOFLAGS >{heisen.home}/seen", "env": env, "nightly": {"runs": 1}}
    daemon = heisen.serve({"projects": {"default": plant().project | project}})
    heisen.env |= {"XDG_CONFIG_HOME": str(heisen.home / "settings"), "GOFLAGS": "", "GOENV": ""}
    daemon.worker("one")
    heisen.run("nightly", env=daemon.client_env)
    assert (heisen.home / "seen").read_text().strip() == expected


needs_namespaces = pytest.mark.skipif(subprocess.run(["unshare", "-Urm", "true"]).returncode != 0,
                                      reason="needs user namespaces")


def start_after(daemon, mounts):
    """A worker with mounts of its own, which a shell line makes."""
    heisen = daemon.heisen
    return heisen.start("unshare", "-Urm", "sh", "-ec", f'{mounts}; exec "$0" "$@"', BUILD / "heisen-worker", "--cache",
                        "small", env={"HEISEN_SERVER": daemon.url, "HEISEN_TOKEN": heisen.token("worker")})


@needs_namespaces
@pytest.mark.parametrize("commands", [
    {"build": "cat /dev/zero >large || { rm large; false; }"},
    {"test": 'cat /dev/zero >"$TMPDIR/large" 2>/dev/null'},
    {"test": 'cat /dev/zero >"$TMPDIR/large"; true'},
])
def test_a_full_disk_says_nothing_about_a_commit(heisen, plant, commands):
    daemon = heisen.serve({"projects": {"default": plant().project | commands}})
    worker = start_after(daemon, SMALL_DISK)
    daemon.report(FAILURE)
    worker.wait_for_output("host-fault.* is full")
    worker.stop()
    assert heisen.sql("SELECT 1 FROM observations WHERE runs > 0 OR status <> 'ran'") == []


@needs_namespaces
def test_a_test_that_only_speaks_of_a_full_disk_has_failed(heisen, plant):
    planted = plant(commits=8)
    test = "./test.sh || { echo 'expected: No space left on device, Disk quota exceeded'; exit 1; }"
    daemon = heisen.serve({"projects": {"default": planted.project | {"test": test}}})
    worker = start_after(daemon, SMALL_DISK)
    assert daemon.wait_for_hunts(daemon.report(FAILURE))["culprit"]["commit"] == planted.culprit
    assert "host-fault" not in worker.output()


@needs_namespaces
@pytest.mark.parametrize("place", [".", "$TMPDIR"])
def test_a_worker_recovers_from_a_disk_that_a_run_filled(heisen, plant, place):
    planted = plant(commits=8, on_pass=f'! mkdir {heisen.home}/once || cat /dev/zero >"{place}/large"')
    daemon = heisen.serve({"projects": {"default": planted.project}})
    worker = start_after(daemon, SMALL_DISK)
    assert daemon.wait_for_hunts(daemon.report(FAILURE))["culprit"]["commit"] == planted.culprit
    assert "is full" in worker.output()


@needs_namespaces
def test_builds_give_way_before_a_small_disk_is_full(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"projects": {"default": planted.project | {
        "build": "head -c 3M /dev/zero >large.built && ./build.sh"}}})
    worker = start_after(daemon, SMALL_DISK)
    assert daemon.wait_for_hunts(daemon.report(FAILURE))["culprit"]["commit"] == planted.culprit
    assert planted.builds() > 2 and "host-fault" not in worker.output()


@needs_namespaces
@pytest.mark.parametrize("limit_mb, is_own", [(200, True), (4000, False)])
def test_a_run_that_is_killed_for_memory_has_failed_if_it_held_most_of_it(heisen, plant, limit_mb, is_own):
    """The control group is a stand-in, and the test plays the kernel: a real kill could hit anything."""
    group = "/sys/fs/cgroup"
    hog = "/usr/bin/python3 -c 'import os; held = b\"x\" * 120_000_000; os.kill(os.getpid(), 9)'"
    test = f"printf 'oom 1\\noom_kill %s\\n' $$ > {group}/memory.events; {hog} || kill -KILL $$"
    daemon = heisen.serve({"projects": {"default": plant().project | {"test": test}}})
    worker = start_after(daemon, f"mount -t tmpfs none {group}; echo {limit_mb << 20} > {group}/memory.max; "
                                 f"printf 'oom 0\\noom_kill 0\\n' > {group}/memory.events")
    daemon.report(FAILURE)
    ending = worker.wait_for_output(r"job \d+ at \w+: (.*)\n").group(1)
    assert ending.startswith("done, 0 passed") if is_own else "ran out of memory" in ending


def test_commands_run_when_the_program_was_started_through_a_loader(heisen):
    """As under qemu-user, the supervisor can then only be started through that loader too."""
    loader = re.search(r"^\s*(/\S*/ld\S*) ", subprocess.check_output(["ldd", BUILD / "heisen"], text=True), re.M)[1]
    subprocess.run([loader, BUILD / "heisen", "repro", "--runs", "1", "--", "touch", "ran"], cwd=heisen.home,
                   env=heisen.env, check=True)
    assert (heisen.home / "ran").exists()
