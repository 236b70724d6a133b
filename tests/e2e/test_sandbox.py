"""What builds and runs can see and change, with the sandbox and without."""

import json
import random

import pytest
from support.planted import FAILURE, git, write_history
from support.programs import wait_for

BOTH_WAYS = pytest.mark.parametrize("sandbox", ["on", "off"])
LISTING = "find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | sort; cat file out sub/inner/file"
MISCHIEF = ["touch lock", "mkdir lock.d", "echo more >> out", "rm file", "rm -r sub", "mv sub moved", "chmod 600 file",
            "chmod 700 sub", "mkfifo pipe", "ln -sf file link", "rm -r sub; mkdir -p sub/inner", "touch sub/inner/new",
            "rm -r sub; ln -s \"$TMPDIR\" sub", "mkdir -p deep/er; chmod 0 deep", "rm out; mkdir out",
            "cp -p out \"$TMPDIR\"; echo BUILT > out; touch -r \"$TMPDIR/out\" out"]


@pytest.fixture
def project(heisen):
    write_history(heisen.home / "project", [{"file": "text\n", "sub/inner/file": "inner\n"}])
    return heisen.home / "project"


def repro(heisen, project, test, *options, sandbox="on"):
    return heisen.json("repro", "--commit", "HEAD", *options, "--", "sh", "-c", test, cwd=project,
                       env={"HEISEN_SANDBOX": sandbox})


@BOTH_WAYS
@pytest.mark.parametrize("jobs", [1, 3])
def test_each_run_starts_from_what_the_build_left(heisen, project, sandbox, jobs):
    deeds = random.Random(jobs).sample(MISCHIEF, len(MISCHIEF))
    cases = "".join(f"{number}) {deed};; " for number, deed in enumerate(deeds))
    test = f"""({LISTING}) | cmp - {heisen.home}/built || exit
        n=0; until [ ! -d {heisen.home}/run.$n ] && mkdir {heisen.home}/run.$n; do n=$((n + 1)); done
        case $n in {cases} esac; true"""
    answer = repro(heisen, project, test, "--runs", len(deeds) + 1, "--jobs", jobs, "--build",
                   f"echo built > out; ln -s out link; ({LISTING}) > {heisen.home}/built", sandbox=sandbox)
    assert (answer["verdict"], answer["runs"]) == ("not-reproduced", len(deeds) + 1)


@BOTH_WAYS
def test_result_files_in_the_checkout_are_collected(heisen, project, sandbox):
    result = '<testsuite><testcase name="drains"><failure message="left over"/></testcase></testsuite>'
    answer = repro(heisen, project, f"echo '{result}' > inner/result.xml; exit 1", "--runs", 2, "--folder", "sub",
                   "--collect", "**/*.xml", sandbox=sandbox)
    assert "left over" in answer["signature"]


def test_the_users_tree_cannot_change(heisen, project):
    (heisen.home / "way").symlink_to(project)
    spoil = f"echo spoilt >> {heisen.home}/way/file; touch {heisen.home}/way/.git/new"
    assert repro(heisen, project, spoil, "--runs", 2, "--build", spoil)["verdict"] == "not-reproduced"
    assert not git(project, "status", "--porcelain") and not (project / ".git/new").exists()


def test_a_daemons_tests_cannot_read_its_secrets(heisen, project):
    (heisen.home / "token").write_text("hush-token")
    (heisen.home / "plain").write_text("for all\n")
    seen, home = heisen.home / "seen", heisen.home
    test = f"""pid=$$; roots=/
        until [ $pid = "$(cat {home}/pid)" ]; do
            pid=$(sed -n 's/^PPid:.//p' /proc/$pid/status); roots="$roots /proc/$pid/root"
        done
        for root in $roots; do
            cd $root{home} && cat plain token heisen.yaml heisen.db* heisen.db-files/*
        done > {seen}.new 2> /dev/null
        cat /proc/$pid/environ /proc/$pid/maps >> {seen}.new; mv {seen}.new {seen}; sleep 1000"""
    source = {"repository": "ours/project", "url": f"http://127.0.0.1:{heisen.hold_port()}", "token_file": "token"}
    daemon = heisen.serve({"pools": ..., "projects": {"default": {
        "repository": project, "test": test, "sources": {"github": [source]}, "hunts": {"jobs": 1}}}})
    (home / "pid").write_text(str(daemon.process.popen.pid))
    daemon.report(FAILURE)
    wait_for(seen.exists)
    assert set(seen.read_bytes().splitlines()) == {b"for all"}


def test_with_no_sandbox_the_default_pool_runs_nothing(heisen, project):
    daemon = heisen.serve({"pools": ..., "projects": {"default": {"repository": project,
                                                                  "test": f"touch {heisen.home}/ran"}}},
                          env={"HEISEN_SANDBOX": "off"})
    daemon.report(FAILURE)
    daemon.process.wait_for_output("no sandbox keeps tests from the daemon's secrets")
    findings = json.loads(heisen.run("doctor", "--json", env=daemon.client_env, status=1).stdout)["findings"]
    assert [finding["level"] for finding in findings if finding["subject"] == "sandbox"] == ["problem"]
    assert not (heisen.home / "ran").exists()


def test_only_a_timeout_that_was_given_is_in_the_printed_command(heisen):
    def command(*options):
        return heisen.json("repro", "--runs", 1, *options, "--", "sh", "-c", 'echo "$0"; exit 134', FAILURE)["command"]
    assert "--timeout" not in command() and "--timeout 600s" in command("--timeout", "10m")
