"""Many clients, slow ones and ones with no token, against a daemon's memory and descriptors."""

import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from support.planted import FAILURE
from support.programs import BUILD, wait_for
from support.senders import numbered_log
from support.sockets import HEALTHZ, connect, descriptors, memory_mb, post_head, read_reply

MIB = 1 << 20
LINE = b"all is well on this line\n"
LARGE_LOG = LINE * (6 * MIB // len(LINE)) + FAILURE.encode() + b"\n"
CHART = b"GET /static/chart.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture
def keep():
    """Keeps a connection open until the test ends."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def daemon(heisen):
    daemon = heisen.serve()
    daemon.report(FAILURE)
    return daemon


@pytest.fixture
def cramped(heisen, daemon):
    """A daemon with descriptors for 88 connections."""
    daemon.process.stop()
    daemon.process = heisen.start("prlimit", "--nofile=600", BUILD / "heisen", "serve", "--listen", daemon.address)
    daemon.process.wait_for_output("listening on")
    return daemon


def push(client, data):
    """As much as the daemon will take."""
    client.settimeout(1)
    with suppress(OSError):
        client.sendall(data)


def test_a_gigabyte_log_takes_little_memory(heisen, daemon):
    before = memory_mb(daemon)
    done = subprocess.run(["sh", "-c", '{ yes "$1" | head -n 43000000; echo "$2"; } | "$0" ingest --json -',
                           BUILD / "heisen", LINE.strip(), FAILURE],
                          env=heisen.env | daemon.client_env, capture_output=True)
    assert b"queue_pop" in done.stdout, done.stderr
    assert memory_mb(daemon) - before < 64


STRANGERS = {
    "large bodies": (200, lambda: post_head("hsn_wrong", 8 * MIB) + bytes(4 * MIB)),
    "unfinished bodies": (3000, lambda: post_head(None, 16_000) + bytes(15_000)),
    "many headers": (1000, lambda: b"GET /healthz HTTP/1.1\r\n" + b"a:\n" * 10_000),
    "many trailers": (3000, lambda: post_head(None, None) + b"0\r\n" + b"a:\n" * 10_000),
    "unread replies": (2000, lambda: CHART * 4),
    "queued for handlers": (3000, lambda: (post_head("hsn_wrong", 16_000) + bytes(16_000)) * 3),
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_strangers_take_little_memory_and_hold_nobody_up(daemon, keep, kind):
    count, make = STRANGERS[kind]
    assert daemon.request("GET", CHART.split()[1].decode(), token=None)[0] == 200
    before, data = memory_mb(daemon), make()
    for _ in range(count):
        push(keep(connect(daemon, reads_slowly=True)), data)
    assert daemon.report(LARGE_LOG) and daemon.report(FAILURE, run=2)
    assert memory_mb(daemon) - before < 100 and "[warn]" not in daemon.process.output()


@pytest.mark.parametrize("reads", [False, True])
def test_requests_sent_far_ahead_are_left_in_the_socket(daemon, keep, reads):
    before = memory_mb(daemon)
    client = keep(connect(daemon, reads_slowly=not reads))
    with ThreadPoolExecutor() as pool:
        pool.submit(push, client, HEALTHZ * 2_000_000)
        received = 0
        with suppress(TimeoutError):
            while reads and received < 4 * MIB:
                received += len(client.recv(MIB))
    assert daemon.report(FAILURE, run=2)
    assert memory_mb(daemon) - before < 16


def test_idle_strangers_give_way_when_connections_run_out(cramped, keep):
    most = 0
    for number in range(700):
        keep(connect(cramped, b"GET /hea" if number % 2 else b""))
        most = max(most, descriptors(cramped))
    assert cramped.report(LARGE_LOG)
    assert most < 130 and "Too many open files" not in cramped.process.output()


def test_honest_clients_wait_their_turn_when_connections_run_out(heisen, cramped, keep):
    logs = [numbered_log(run).encode() for run in range(1000)]
    clients = [keep(connect(cramped, post_head(cramped.admin, len(log)) + log)) for log in logs]
    for client in clients:
        assert read_reply(client)[0] == 200
        client.close()
    assert heisen.sql("SELECT count(*) FROM reports") == [(1001,)]


def test_a_rush_of_small_uploads_loses_none(heisen, daemon, keep):
    log = LINE * 600 + FAILURE.encode()
    clients = [keep(connect(daemon)) for _ in range(4000)]
    daemon.process.send(signal.SIGSTOP)
    for run, client in enumerate(clients):
        client.sendall(post_head(daemon.admin, len(log), f"run={run}") + log)
    daemon.process.send(signal.SIGCONT)
    assert {read_reply(client)[0] for client in clients} == {200}
    assert heisen.sql("SELECT count(*) FROM reports") == [(4001,)]


def test_many_large_uploads_are_slowed_and_none_fails(heisen, daemon):
    before = memory_mb(daemon)
    with ThreadPoolExecutor(150) as pool:
        assert len(set(pool.map(lambda run: daemon.report(LARGE_LOG, run=run), range(150)))) == 1
    assert heisen.sql("SELECT count(*) FROM reports") == [(151,)]
    assert memory_mb(daemon) - before < 400


def test_uploads_that_stall_give_way(daemon, keep):
    stalled = [keep(connect(daemon, post_head(daemon.admin, 8 * MIB) + LINE)) for _ in range(20)]
    daemon.report(FAILURE, run=2)
    assert daemon.report(LARGE_LOG)
    with suppress(ConnectionResetError):
        assert stalled[0].recv(1) == b""


def test_memory_and_descriptors_stay_flat(daemon):
    """The reports repeat, so that the database's caches do not grow."""
    cluster = daemon.report(FAILURE)
    medium = LINE * 1000 + FAILURE.encode()
    chores = [
        lambda: daemon.report(FAILURE),
        lambda: daemon.report(medium),
        lambda: daemon.call("GET", f"/clusters/{cluster}"),
        lambda: daemon.call("GET", "/clusters"),
        lambda: daemon.request("GET", "/metrics"),
        lambda: daemon.call("POST", "/jobs/lease", {"protocol": 2, "worker": "w", "host": "h", "platforms": [],
                                                    "wait_ms": 1}),
        lambda: daemon.request("POST", "/api/v1/reports", '<testsuite><testcase name="cut'),
        lambda: daemon.request("POST", "/api/v1/reports", medium, token="hsn_wrong"),
        lambda: daemon.request("GET", "/api/v1/nothing"),
        lambda: connect(daemon, post_head(daemon.admin, 8 * MIB) + medium).close(),
        lambda: connect(daemon, post_head(daemon.admin, len(medium)) + medium).close(),
        lambda: connect(daemon, post_head(daemon.admin, 9 * MIB)).close(),
        lambda: connect(daemon, b"nonsense\r\n\r\n").close(),
    ]

    def others():
        """Each thread opens the database when it first needs to."""
        return descriptors(daemon, except_for=("heisen.db", "heisen.db-wal"))

    def soak(rounds):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda chore: chore(), chores * rounds))
        wait_for(lambda: others() <= idle, "descriptors to be closed")
        return memory_mb(daemon, "RssAnon")

    idle = others()
    # Threads and their connections warm up by chance, but a leak would show in every round.
    sizes = [soak(400)]
    while len(sizes) < 3 or sizes[-1] - sizes[-3] > 0.5:
        assert len(sizes) < 40, f"memory keeps growing: {sizes}"
        sizes.append(soak(400))
    print("MB after each round:", sizes)
    assert sizes[-1] - sizes[0] < 32 and descriptors(daemon) < 200
