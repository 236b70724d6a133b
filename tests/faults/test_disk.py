"""Disks that fail, fill up or lose power."""

import ctypes
import errno
import itertools
import mmap
import os
import random
import select
import shutil
import signal
from pathlib import Path

import pytest
from support.planted import FAILURE
from support.programs import BUILD, wait_for
from support.senders import Senders
from support.sockets import connect, post_head, read_reply

MIB = 1 << 20


class Control(ctypes.Structure):
    """As in faulty_disk.c."""
    _fields_ = [(name, ctypes.c_int) for name in "countdown lasting error failures holding held shadowing".split()]


@pytest.fixture
def disk(heisen):
    path = heisen.home / "control"
    path.write_bytes(bytes(ctypes.sizeof(Control)))
    with open(path, "r+b") as file:
        control = Control.from_buffer(mmap.mmap(file.fileno(), 0))
    control.env = {"LD_PRELOAD": str(BUILD / "tests/faults/libfaulty_disk.so"), "FAULTY_DISK": str(path)}
    yield control
    control.holding = control.lasting = control.countdown = 0


def each_failing_call(disk, error=errno.EIO, lasting=False, stride=1):
    """Makes the first write or sync of a round fail, then the second, until a round has too few."""
    for position in itertools.count(1, stride):
        disk.failures, disk.error, disk.lasting, disk.countdown = 0, error, lasting, position
        yield
        disk.lasting = disk.countdown = 0
        if not disk.failures:
            assert position > 3
            return


@pytest.mark.parametrize("error, lasting", [(errno.EIO, False), (errno.ENOSPC, False), (errno.EIO, True)])
def test_each_write_fails_in_turn(heisen, disk, error, lasting):
    daemon = heisen.serve(env=disk.env)
    senders = Senders(daemon)
    for _ in each_failing_call(disk, error, lasting):
        senders.send_at_once(6)
        senders.check(heisen.db)
    assert all(senders.send_at_once(6))
    assert {status for status, _ in senders.refusals} == {503}
    daemon.process.kill()
    senders.check(heisen.db)


def test_writes_of_a_new_database_fail_in_turn(heisen, disk):
    for _ in each_failing_call(disk, stride=7):
        for path in heisen.home.glob("heisen.db*"):
            path.unlink()
        done = heisen.run("token", "create", "--role", "read", env=disk.env, status=None)
        assert done.returncode == 0 or (done.returncode == 1 and "heisen.db" in done.stderr)
        assert len(heisen.json("token", "list")["tokens"]) in ([1] if done.returncode == 0 else [0, 1])
        assert heisen.sql("PRAGMA integrity_check") == [("ok",)]


def test_each_write_of_a_backup_fails_in_turn(heisen, disk):
    heisen.ingest(FAILURE)
    copy = heisen.home / "copy.db"
    for _ in each_failing_call(disk):
        status = heisen.run("backup", copy, env=disk.env, status=None).returncode
        assert not list(heisen.home.glob("*partial*"))
        if status == 0 or copy.exists():
            assert heisen.json("list", "--db", copy)["clusters"][0]["failures"] == 1
            copy.unlink()


def test_a_reply_waits_for_the_sync_and_the_event_loop_does_not(heisen, disk):
    daemon = heisen.serve(env=disk.env)
    daemon.report(FAILURE)
    disk.holding = 1
    with connect(daemon, post_head(daemon.admin, len(FAILURE), "run=2") + FAILURE.encode()) as client:
        wait_for(lambda: disk.held, "a sync")
        assert daemon.call("GET", "/clusters")["clusters"][0]["failures"] == 1
        assert not select.select([client], [], [], 0.2)[0]
        disk.holding = 0
        assert read_reply(client)[0] == 200


def cut_power(heisen, daemon):
    daemon.process.kill()
    for path in (heisen.db, Path(f"{heisen.db}-wal"), Path(f"{heisen.db}-shm")):
        path.unlink(missing_ok=True)
        if os.path.exists(f"{path}.synced"):
            shutil.copy(f"{path}.synced", path)


@pytest.fixture
def shadowed(heisen, disk):
    daemon = heisen.serve(env=disk.env)
    daemon.process.stop()
    shutil.copy(heisen.db, f"{heisen.db}.synced")
    disk.shadowing = 1
    daemon.start()
    return daemon


def test_power_cuts_under_load_take_nothing_that_was_acknowledged(heisen, shadowed):
    rng = random.Random(2)
    senders = Senders(shadowed)
    for _ in range(15):
        enough = len(senders.acknowledged) + rng.randrange(1, 30)
        with senders.running():
            wait_for(lambda: len(senders.acknowledged) >= enough, "reports")
            cut_power(heisen, shadowed)
        shadowed.start()
        senders.check(heisen.db)


def test_a_repeat_is_not_acknowledged_on_the_strength_of_a_write_that_was_never_synced(heisen, disk, shadowed):
    senders = Senders(shadowed)
    assert senders.send()
    disk.holding = 1
    with senders.running(threads=1):
        wait_for(lambda: disk.held, "a sync")
        shadowed.process.kill()
    disk.holding = 0
    shadowed.start()
    assert senders.send()
    cut_power(heisen, shadowed)
    senders.check(heisen.db)


def test_a_full_disk_refuses_for_now_and_recovers(heisen):
    daemon = heisen.serve()
    daemon.process.stop()
    (heisen.home / "small").mkdir()
    process = heisen.start("unshare", "--map-root-user", "--mount", "sh", "-c",
                           'mount -t tmpfs -o size=16m none small && cp heisen.db small && exec "$@"', "sh",
                           BUILD / "heisen", "serve", "--db", "small/heisen.db", "--listen", daemon.address)
    process.wait_for_output("listening on")
    small = Path(f"/proc/{process.popen.pid}/root{heisen.home}/small")
    senders = Senders(daemon)

    # Neither the log nor an upload may take the disk from the database.
    refused = heisen.run("ingest", "--retry", "0", "-", input="\n" * (20 * MIB), env=daemon.client_env, status=1)
    assert "No space left" in refused.stderr and senders.send()

    room = os.statvfs(small)
    (small / "ballast").write_bytes(bytes(room.f_bavail * room.f_frsize - MIB // 2))
    with senders.running():
        wait_for(lambda: len(senders.refusals) > 200, "refusals")
    assert {status for status, _ in senders.refusals} == {503} and "full" in senders.refusals[-1][1]
    assert daemon.call("GET", "/clusters")["clusters"]

    (small / "ballast").unlink()
    while senders.owed:
        assert senders.send()
    process.send(signal.SIGSTOP)
    for name in ("heisen.db", "heisen.db-wal"):
        shutil.copy(small / name, heisen.home / f"copy-{name}")
    senders.check(heisen.home / "copy-heisen.db")
