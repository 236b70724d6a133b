"""heisen-worker as a program: its options, its token, its signals and its disk."""

import signal
import subprocess

import pytest
from support.planted import FAILURE
from support.programs import BUILD, PATIENCE_S, wait_for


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


@pytest.mark.skipif(subprocess.run(["unshare", "-Urm", "true"]).returncode != 0, reason="needs user namespaces")
@pytest.mark.parametrize("commands", [
    {"build": "cat /dev/zero >large || { rm large; false; }"},
    {"test": 'cat /dev/zero >"$TMPDIR/large" 2>/dev/null'},
    {"test": 'cat /dev/zero >"$TMPDIR/large"; true'},
])
def test_a_full_disk_says_nothing_about_a_commit(heisen, plant, commands):
    daemon = heisen.serve({"projects": {"default": plant().project | commands}})
    on_small_disk = 'mkdir small; mount -t tmpfs -o size=8M none small; exec "$0" "$@"'
    worker = heisen.start("unshare", "-Urm", "sh", "-ec", on_small_disk, BUILD / "heisen-worker", "--cache", "small",
                          env={"HEISEN_SERVER": daemon.url, "HEISEN_TOKEN": heisen.token("worker")})
    daemon.report(FAILURE)
    worker.wait_for_output("host-fault.* is full")
    worker.stop()
    assert heisen.sql("SELECT 1 FROM observations WHERE runs > 0 OR status <> 'ran'") == []
