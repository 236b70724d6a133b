"""A worker serves another platform through real qemu-user and real ssh."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from support.planted import FAILURE, write_history
from support.programs import wait_for

SUITE = """#include <assert.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv)
{{
    int queued = {queued};
    if (strcmp(argv[1], getenv("WORD")) != 0)
        return 125;
    assert(queued > 0);
    return 0;
}}
"""
AWKWARD = "it's \"$(exit 1)\" `false`; a\\b *"


def launch(daemon, platform, **settings):
    path = daemon.heisen.home / "launchers"
    path.write_text(f"[{platform}]\n" + "".join(f"{key} = {value}\n" for key, value in settings.items()))
    return daemon.worker("launcher", "--launchers", path)


def test_qemu_runs_a_cross_built_test_and_is_marked_emulated(heisen):
    repository = heisen.home / "repository"
    commits = write_history(repository, [{"suite.c": SUITE.format(queued=5 - index)} for index in range(8)])
    daemon = heisen.serve({"projects": {"default": {
        "repository": repository, "platforms": "arm64", "build": "aarch64-linux-gnu-gcc -o suite suite.c",
        "test": ["./suite", AWKWARD], "env": {"WORD": AWKWARD}, "hunts": {"measure_runs": 10}}}})
    launch(daemon, "linux-arm64", run="qemu-aarch64 -L /usr/aarch64-linux-gnu")

    cluster = daemon.report("suite: suite.c:9: main: Assertion `queued > 0' failed.", commit=commits[-1])

    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == commits[5]
    assert heisen.sql("SELECT DISTINCT platform, emulated FROM observations") == [("linux-arm64", 1)]


class Board:
    """An sshd on loopback that lets this user in with a key made for the test."""

    def __init__(self, heisen):
        self.heisen, self.home = heisen, heisen.home / "ssh"
        self.home.mkdir()
        self.folder, self.deploys = heisen.home / "on the board", self.home / "deploys"
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.home / key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (self.home / "known").write_text(f"[127.0.0.1]:{port} {(self.home / 'host.pub').read_text()}")
        (self.home / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {self.home}/host\nAuthorizedKeysFile {self.home}/user.pub\n"
            "PidFile none\nStrictModes no\nAuthenticationMethods publickey\nDisableForwarding yes\n")
        (self.home / "config").write_text(
            f"HostName 127.0.0.1\nPort {port}\nIdentityFile {self.home}/user\nIdentitiesOnly yes\nBatchMode yes\n"
            f"IdentityAgent none\nUserKnownHostsFile {self.home}/known\nKexAlgorithms curve25519-sha256\n")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.start()

    def start(self):
        self.sshd = self.heisen.start("/usr/sbin/sshd", "-D", "-e", "-f", self.home / "sshd_config")
        self.sshd.wait_for_output("listening on")

    def join(self, daemon):
        ssh = f"ssh -F {self.home}/config board"
        deploy = f'cat state >>{self.deploys}; tar -c --exclude=.git . | {ssh} "tar -x -C \'$HEISEN_TARGET\'"'
        return launch(daemon, "linux-arm", run=ssh, folder=self.folder, deploy=deploy)


@pytest.fixture
def board(heisen):
    return Board(heisen)


def test_a_hunt_over_ssh_deploys_each_build_once_and_outlasts_a_lost_board(heisen, plant, board):
    on_board = f'[ -n "$SSH_CONNECTION" ] && [ "$1" = "$WORD" ] && [ "$1" = {shlex.quote(AWKWARD)} ]'
    planted = plant(commits=8, condition=on_board)
    project = {"platforms": "arm", "test": ["./test.sh", AWKWARD], "env": {"WORD": AWKWARD},
               "hunts": {"measure_runs": 4}}
    daemon = heisen.serve({"projects": {"default": planted.project | project}})
    board.sshd.stop()
    worker = board.join(daemon)
    cluster = daemon.report(FAILURE, commit=planted.bad)
    worker.wait_for_output("host-fault")
    board.start()

    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
    deployed = board.deploys.read_text().splitlines()
    assert len(deployed) == len(set(deployed)) == planted.builds()
    assert heisen.sql("SELECT DISTINCT platform, emulated FROM observations") == [("linux-arm", 0)]
    assert heisen.sql("SELECT count(*) FROM clusters") == [(1,)]


def test_host_pressure_is_applied_on_the_board(heisen, plant, board):
    (heisen.home / "stress.yaml").write_text("scenarios: {squeezed: {host: {pin: true, contention: 1, nice: 3}}}")
    planted = plant(commits=6, condition='[ "$(nproc)" = 1 ] && [ "$(nice)" != "$(cut -d" " -f19 /proc/$PPID/stat)" ]')
    project = {"platforms": "arm", "test": ["./test.sh", "-"], "stress": "stress.yaml", "hunts": {"measure_runs": 4}}
    daemon = heisen.serve({"projects": {"default": planted.project | project}})
    board.join(daemon)
    daemon.report(FAILURE)
    hits = "SELECT DISTINCT scenario FROM observations WHERE runs > passes"
    assert wait_for(lambda: heisen.sql(hits)) == [("squeezed",)]


@pytest.mark.parametrize("ending", ["timeout", "stop"])
def test_a_run_that_is_ended_leaves_nothing_on_the_board(heisen, plant, board, ending):
    pids = heisen.home / "pids"
    project = {"platforms": "arm", "test": f"setsid sleep 1000 & echo $$ $! >>{pids}; wait",
               "timeout": "2s" if ending == "timeout" else "1h"}
    daemon = heisen.serve({"projects": {"default": plant().project | project}})
    worker = board.join(daemon)
    daemon.report(FAILURE)
    first_run = wait_for(lambda: pids.exists() and pids.read_text().split()[:2])
    if ending == "stop":
        worker.send(signal.SIGTERM)
        worker.wait_for_output("another signal")
        assert worker.stop() == 0
        assert heisen.sql("SELECT 1 FROM observations WHERE runs > 0") == []
    wait_for(lambda: not any(Path("/proc", pid, "exe").exists() for pid in first_run), "the run's processes to go")


@pytest.mark.parametrize("tools", ["setsid", "no setsid"])
def test_a_run_that_times_out_is_ended_on_a_target_with_no_proc(heisen, plant, board, tools):
    pids, target = heisen.home / "pids", heisen.home / "target.sh"
    hide = "mount --bind /dev/null $(command -v setsid)" if tools == "no setsid" else "true"
    target.write_text(f"mount -t tmpfs none /proc && {hide} && exec sh -c \"$SSH_ORIGINAL_COMMAND\"")
    key = board.home / "user.pub"
    key.write_text(f'command="exec unshare --map-root-user --mount sh {target}" {key.read_text()}')
    project = {"platforms": "arm", "timeout": "2s",
               "test": f"test ! -e /proc/self || exit 0; env -i sleep 1000 & echo $$ $! >>{pids}; wait"}
    daemon = heisen.serve({"projects": {"default": plant().project | project}})
    board.join(daemon)
    daemon.report(FAILURE)
    first_run = wait_for(lambda: pids.exists() and pids.read_text().split()[:2])
    wait_for(lambda: not any(Path("/proc", pid, "exe").exists() for pid in first_run), "the run's processes to go")


@pytest.mark.parametrize("login, tools", [("mksh", "toybox"), ("fish", "busybox"), ("tcsh", "busybox")])
def test_a_target_with_another_shell_and_small_tools(heisen, plant, login, tools):
    """mksh and toybox are Android's."""
    folder = heisen.home / "bin"
    folder.mkdir()
    names = subprocess.run([tools] + ["--list"] * (tools == "busybox"), capture_output=True, text=True).stdout.split()
    for name, program in ({name: tools for name in names} | {"sh": "mksh" if login == "mksh" else tools}).items():
        (folder / name).symlink_to(shutil.which(program))
    (heisen.home / "stress.yaml").write_text("scenarios: {squeezed: {env: {HARD: '1'}, host: {pin: true}}}")
    word = AWKWARD + " !x \\\\"
    test = f'test -z "$HARD" || ! printf %s "$WORD" >"$TMPDIR/seen.txt" || ! echo {shlex.quote(FAILURE.strip())}'
    daemon = heisen.serve({"projects": {"default": plant().project | {
        "platforms": "arm", "test": test, "env": {"WORD": word}, "stress": "stress.yaml", "collect": "seen.txt"}}})
    launch(daemon, "linux-arm", run=f"env PATH={folder} {shutil.which(login)} -c", folder=heisen.home / "the target",
           deploy='cp -r . "$HEISEN_TARGET"')
    daemon.report(FAILURE)
    ((packed,), *_) = wait_for(lambda: heisen.sql("SELECT content FROM run_files"))
    assert subprocess.run(["zstd", "-d"], input=packed, capture_output=True, check=True).stdout.decode() == word
