"""Pools start workers when jobs wait, and leave nothing behind."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from support.cluster import add_pool, live_tokens
from support.openapi import Api
from support.planted import FAILURE
from support.programs import BUILD, wait_for


def processes_naming(text):
    """The command lines that hold text."""
    def read(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""
    return [line for path in Path("/proc").glob("[0-9]*/cmdline") if text.encode() in (line := read(path))]


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def gated(heisen, plant):
    """A project whose passing runs wait for the file `gate`, and say so in `waiting`."""
    return plant(on_pass=f"echo >> {heisen.home}/waiting; until [ -e {heisen.home}/gate ]; do sleep 0.02; done")


def cluster_pool(heisen, daemon, planted, **settings):
    """A pool whose commands only take notes, as if a cluster were busy."""
    pool = {"start": 'echo "$HEISEN_WORKER" >> started', "stop": 'echo "$HEISEN_WORKER" >> stopped'}
    add_pool(daemon, pool | settings, planted.project)
    return heisen.home / "started", heisen.home / "stopped"


@pytest.fixture
def unanswered_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_serve_alone_finds_the_culprit_and_keeps_its_secrets_from_the_test(heisen, plant, unanswered_url):
    planted = plant(on_pass=f"env >> {heisen.home}/environments")
    source = {"repository": "ours/project", "url": unanswered_url, "token_env": "CI_TOKEN"}
    daemon = heisen.serve({"pools": ..., "projects": {"default": planted.project | {"sources": {"github": [source]}}}},
                          env={"CI_TOKEN": "hush-1", "HEISEN_TOKEN": "hush-2", "TOOLCHAIN": "kept"})
    assert "pools start them" in heisen.run("workers").stdout
    assert daemon.wait_for_hunts(daemon.report(FAILURE))["culprit"]["commit"] == planted.culprit
    seen = (heisen.home / "environments").read_text()
    assert "TOOLCHAIN=kept" in seen and "hush-" not in seen and "hsn_" not in seen

    (worker,) = heisen.json("workers")["workers"]
    assert (worker["pool"], worker["slots"]) == ("local", len(os.sched_getaffinity(0)))
    assert daemon.process.stop() == 0
    assert (processes_naming(worker["name"]), live_tokens(heisen)) == ([], [])


@pytest.mark.parametrize("command", ["serve", "hunt"])
def test_no_process_above_a_test_shows_it_a_secret(heisen, plant, unanswered_url, command):
    """Each ancestor that is heisen's tells whether /proc opens it. git, which the daemon also runs, notes its own.
    This must hold with no sandbox."""
    seen = heisen.home / "seen"
    test = f"""env > {seen}.new; pid=$PPID
        while grep -q ^heisen /proc/$pid/comm; do
            if cat /proc/$pid/environ || readlink /proc/$pid/fd/0; then echo open; else echo sealed; fi
            pid=$(sed -n 's/^PPid:.//p' /proc/$pid/status)
        done >> {seen}.new; mv {seen}.new {seen}; sleep 1000"""
    git = heisen.home / "git"
    git.write_text(f'#!/bin/sh\nenv >> {git}.seen\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o755)
    source = {"repository": "ours/project", "url": unanswered_url, "token_env": "CI_TOKEN"}
    project = plant().project | {"test": test, "sources": {"github": [source]}, "hunts": {"jobs": 1}}
    (heisen.home / "heisen.yaml").write_text(json.dumps({"pools": {"local": {"use": "local"}},
                                                         "projects": {"default": project}}))
    cluster = heisen.ingest(FAILURE)
    unprivileged = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    heisen.start(*unprivileged, BUILD / "heisen", command, "--config", "heisen.yaml",
                 cluster if command == "hunt" else "--listen=127.0.0.1:0",
                 env={"CI_TOKEN": "hush-1", "HEISEN_SANDBOX": "off", "PATH": f"{heisen.home}:{os.environ['PATH']}"})
    wait_for(seen.exists)
    assert "hush-" not in seen.read_text() + Path(f"{git}.seen").read_text()
    assert "open" not in lines(seen) and lines(seen).count("sealed") == (4 if command == "serve" else 2)


def test_an_idle_worker_exits_and_its_token_goes_with_it(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"pools": {"local": {"use": "local", "idle": "1s", "slots": 1, "labels": "gpu"}},
                           "projects": {"default": planted.project | {"labels": "gpu"}}})
    assert daemon.wait_for_hunts(daemon.report(FAILURE))["culprit"]["commit"] == planted.culprit
    wait_for(lambda: not heisen.sql("SELECT 1 FROM pool_workers"))
    assert live_tokens(heisen) == [] and not list(heisen.home.glob("heisen.db-files/pools/*"))
    assert [pool["failures"] for pool in Api(daemon).get("/workers")["pools"]] == [0]


def test_a_local_worker_dies_with_a_killed_daemon_and_the_next_starts_another(heisen, plant):
    planted = gated(heisen, plant)
    daemon = heisen.serve({"pools": ..., "projects": {"default": planted.project}})
    cluster = daemon.report(FAILURE)
    wait_for((heisen.home / "waiting").exists)
    ((name,),) = heisen.sql("SELECT name FROM pool_workers")
    (line,) = set(processes_naming(name))
    assert b"hsn_" not in line and not list(heisen.home.glob("heisen.db-files/pools/*"))

    daemon.process.kill()
    wait_for(lambda: not processes_naming(name))
    (heisen.home / "gate").touch()
    daemon.start()
    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
    assert len(live_tokens(heisen)) == 1 and name not in str(live_tokens(heisen))


@pytest.mark.parametrize("names", ["IP:127.0.0.1", "DNS:*.example.invalid,DNS:localhost"])
def test_the_default_pool_verifies_a_certificate_from_an_authority_that_it_does_not_know(heisen, plant, names):
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    for words in (["-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.pem"],
                  ["-subj", "/CN=heisen", "-keyout", "key.pem", "-out", "cert.pem", "-CA", "ca.pem", "-CAkey", "ca.key",
                   "-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]):
        subprocess.run(request + words, cwd=heisen.home, check=True, capture_output=True)
    planted = plant()
    heisen.serve({"pools": ..., "tls": {"certificate": "cert.pem", "key": "key.pem"},
                  "projects": {"default": planted.project}})
    heisen.ingest(FAILURE)
    wait_for(lambda: heisen.sql("SELECT culprit FROM hunts") == [(planted.culprit,)])


def test_the_worker_is_found_on_the_path(heisen, plant):
    planted = plant()
    (heisen.home / "heisen.yaml").write_text(
        f"projects: {{default: {{repository: {planted.path}, build: ./build.sh, test: ./test.sh}}}}")
    heisen.ingest(FAILURE)
    heisen.start(shutil.copy(BUILD / "heisen", heisen.home), "serve", "--config", "heisen.yaml",
                 "--listen", "127.0.0.1:0", env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
    wait_for(lambda: heisen.sql("SELECT culprit FROM hunts") == [(planted.culprit,)])


@pytest.mark.parametrize("settings, problem", [
    ({"start": "echo 'no such partition' >&2; exit 3"}, "the start command failed: exit status 3: no such partition"),
    ({"arrival": "1s"}, "did not arrive in time"),
])
def test_a_pool_whose_workers_never_arrive_backs_off_and_says_so(heisen, plant, settings, problem):
    daemon = heisen.serve()
    _, stopped = cluster_pool(heisen, daemon, plant(), **settings)
    cluster = daemon.report(FAILURE)
    daemon.process.wait_for_output(f"the pool far is backing off for .*{problem}")
    wait_for(lambda: "backing-off" in (text := heisen.run("workers").stdout) and problem in text)
    wait_for(lambda: re.search(f"not attempted: no worker serves .*{problem}", heisen.run("show", cluster).stdout))
    name = wait_for(lambda: lines(stopped))[0]
    assert name not in str(live_tokens(heisen))


def test_a_worker_on_the_wrong_arch_runs_nothing(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"pools": {"local": {"use": "local", "platforms": "windows-arm64"}},
                           "projects": {"default": planted.project | {"platforms": "windows-arm64"}}})
    daemon.report(FAILURE)
    daemon.process.wait_for_output("does not fit the pool: it serves linux-")
    assert planted.runs() == 0


def test_a_restart_neither_doubles_nor_loses_the_workers_that_are_on_their_way(heisen, plant):
    planted, daemon = plant(), heisen.serve()
    started, stopped = cluster_pool(heisen, daemon, planted)
    cluster = daemon.report(FAILURE)
    wait_for(lambda: heisen.sql("SELECT state FROM pool_workers") == [("expected",)])
    daemon.process.kill()
    daemon.start()

    (name,) = lines(started)
    worker = heisen.start("heisen-worker", "--server", daemon.url, "--name", name, "--token-file",
                          heisen.home / f"heisen.db-files/pools/{name}.token")
    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
    assert (lines(started), lines(stopped)) == ([name], [])
    assert worker.stop() == 0
    assert wait_for(lambda: lines(stopped)) == [name] and live_tokens(heisen) == []


def test_the_workers_of_a_pool_that_leaves_the_configuration_are_stopped(heisen, plant):
    daemon = heisen.serve()
    started, stopped = cluster_pool(heisen, daemon, plant())
    daemon.report(FAILURE)
    names = wait_for(lambda: lines(started))
    daemon.configure({})
    daemon.process.send(signal.SIGHUP)
    assert wait_for(lambda: lines(stopped)) == names


def test_a_command_that_stands_in_for_a_killed_daemon_counts_on_none_of_its_pools(heisen, plant):
    daemon = heisen.serve()
    cluster_pool(heisen, daemon, plant(), platforms="windows-arm64")
    daemon.process.kill()
    command = heisen.start("heisen", "hunt", heisen.ingest(FAILURE, "--arch", "arm64"), "--platform", "windows-arm64")
    command.wait_for_output("no worker serves windows-arm64")


@pytest.mark.parametrize("pool, message", [
    ("{}", "pool far: expected the key 'use' or 'start'"),
    ("{use: slrum}", "did you mean 'slurm'"),
    ("{use: slurm}", "expected the key 'server'"),
    ("{use: kubernetes, server: 'https://heisen.invalid'}", "expected the key 'image'"),
    ("{use: local, settings: {image: x}}", "no setting 'image'"),
    ("{use: local, idle: 0s}", "at least 1s"),
])
def test_a_bad_pool_is_refused_at_the_start(heisen, pool, message):
    (heisen.home / "heisen.yaml").write_text(f"pools:\n  far: {pool}\n")
    assert message in heisen.run("serve", "--config", "heisen.yaml", "--listen", "127.0.0.1:0", status=1).stderr
