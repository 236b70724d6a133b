"""Daemons that are killed, and processes that share a database."""

import http.server
import itertools
import json
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.planted import FAILURE
from support.programs import PATIENCE_S, wait_for
from support.senders import Senders, numbered_log


def test_200_kills_under_load_lose_and_double_nothing(heisen):
    rng = random.Random(1)
    daemon = heisen.serve()
    senders = Senders(daemon)
    for round_ in range(200):
        enough = len(senders.acknowledged) + rng.randrange(1, 30)
        with senders.running():
            wait_for(lambda: len(senders.acknowledged) >= enough, "reports")
            time.sleep(rng.random() / 200)
            daemon.process.kill()
        # Checking recovers the log, which the daemon is to do in most rounds.
        if round_ % 20 == 0:
            senders.check(heisen.db)
        daemon.start()
    while senders.owed:
        assert senders.send()
    assert not senders.refusals
    senders.check(heisen.db)


def test_commands_write_beside_a_busy_daemon(heisen):
    daemon = heisen.serve()
    senders = Senders(daemon)

    def ingest(run):
        heisen.ingest(numbered_log(run), "--run", run)
        senders.acknowledged.add(run)

    # Each is sent twice at once.
    runs = [run for run in itertools.islice(senders.numbers, 15) for _ in range(2)]
    with senders.running(), ThreadPoolExecutor(4) as pool:
        list(pool.map(ingest, runs))
    assert not senders.refusals and not senders.owed
    senders.check(heisen.db)


@pytest.mark.parametrize("round_", range(10))
def test_commands_create_one_database_at_once(heisen, round_):
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(lambda _: heisen.token("read"), range(6)))) == 6
    assert heisen.sql("SELECT count(*) FROM tokens") == [(6,)]
    assert heisen.sql("PRAGMA integrity_check") == [("ok",)] and heisen.sql("PRAGMA auto_vacuum") == [(2,)]


def test_an_upload_waits_for_a_daemon_that_is_down(heisen):
    daemon = heisen.serve()
    daemon.process.stop()
    with ThreadPoolExecutor() as pool:
        with socket.create_server(("127.0.0.1", int(daemon.address.split(":")[1]))) as stand_in:
            stand_in.settimeout(PATIENCE_S)
            upload = pool.submit(heisen.ingest, FAILURE, env=daemon.client_env)
            stand_in.accept()[0].close()
        daemon.start()
        assert [upload.result()] == [cluster["id"] for cluster in heisen.json("list")["clusters"]]


@pytest.fixture
def lossy_proxy(heisen):
    """The first time that it sees a request, the daemon deals with it and is killed, and no reply comes."""
    daemon, seen = heisen.serve(), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, reply = daemon.request(self.command, self.path, body)
            if self.path not in seen:
                seen.append(self.path)
                daemon.process.kill()
                daemon.start()
                return
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_PUT = do_POST

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        yield daemon.client_env | {"HEISEN_SERVER": f"http://127.0.0.1:{proxy.server_port}"}, seen
        proxy.shutdown()


@pytest.mark.parametrize("lines, requests", [(10, 1), (400_000, 4)], ids=["whole", "in-parts"])
def test_an_upload_survives_a_restart_and_a_lost_reply_at_every_step(heisen, lossy_proxy, lines, requests):
    env, seen = lossy_proxy
    log = "all is well on this line\n" * lines + FAILURE + "\n"
    answer = heisen.json("ingest", "-", input=log, env=env)
    assert len(seen) == requests
    assert answer == heisen.json("ingest", "-", input=log)
    assert heisen.sql("SELECT count(*) FROM failures") == [(1,)]
