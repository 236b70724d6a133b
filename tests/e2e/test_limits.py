"""Past a limit comes a refusal that says so. tests/faults has the crowds."""

import http.client
import ssl
import subprocess
from contextlib import closing

import pytest
from support.planted import FAILURE
from support.sockets import HEALTHZ, connect, post_head, read_reply
from test_access import certificate  # noqa: F401

MIB = 1 << 20
LARGE_LOG = b"all is well on this line\n" * 4000 + FAILURE.encode() + b"\n"


@pytest.fixture
def daemon(heisen):
    return heisen.serve()


def refusal(client):
    with client:
        status, reply = read_reply(client)
    return status, reply["error"]["message"]


def chunk(content):
    return b"%x\r\n%s\r\n" % (len(content), content)


def test_what_is_too_large_is_refused_in_json_without_waiting_for_it(daemon):
    for size in (8 * MIB + 1, 1 << 40, 1 << 70):
        status, message = refusal(connect(daemon, post_head(daemon.admin, size)))
        assert status == 413 and "8 MiB" in message and "heisen ingest" in message
    for start in (b"GET /", b"GET / HTTP/1.1\r\nCookie: "):
        assert refusal(connect(daemon, start + b"a" * 40_000)) == (413, "the address and headers can be at most 32 KiB")
    # A client that reads only after it has sent everything hears it too.
    assert refusal(connect(daemon, post_head(daemon.admin, 20 * MIB) + bytes(20 * MIB)))[0] == 413
    assert refusal(connect(daemon, post_head(daemon.admin, None) + b"0" * (10 * MIB)))[0] == 413


def test_a_body_at_the_limit_is_taken(daemon):
    assert daemon.report(LARGE_LOG.rjust(8 * MIB, b"\n"))


@pytest.mark.parametrize("size", [100_000, None], ids=["counted", "chunked"])
def test_a_large_body_is_not_read_without_a_good_token(daemon, size):
    assert refusal(connect(daemon, post_head(None, size)))[0] == 401
    assert refusal(connect(daemon, post_head("hsn_wrong", size))) == (401, "the token is unknown or revoked")


@pytest.mark.parametrize("open_reading", [False, True])
def test_a_page_can_search_with_a_large_log(heisen, open_reading):
    daemon = heisen.serve({"web": {"open_reading": open_reading}})
    headers = {"X-Heisen-Page": "1"}
    if not open_reading:
        with closing(http.client.HTTPConnection(daemon.address)) as browser:
            browser.request("POST", "/api/v1/session", headers={"Authorization": f"Bearer {daemon.admin}"})
            headers["Cookie"] = browser.getresponse().headers["Set-Cookie"].split(";")[0]
    assert daemon.request("POST", "/api/v1/search", LARGE_LOG, token=None, headers=headers)[0] == 200
    assert daemon.request("POST", "/api/v1/reports", LARGE_LOG, token=None)[0] == 401


def test_one_connection_carries_requests_of_every_shape(heisen, daemon):
    def counted(run):
        return post_head(daemon.admin, len(LARGE_LOG), f"run={run}") + LARGE_LOG

    def chunked(run, log):
        return post_head(daemon.admin, None, f"run={run}") + chunk(log[:50]) + chunk(log[50:]) + chunk(b"")

    with connect(daemon) as client:
        for request in (counted(1), chunked(2, LARGE_LOG), HEALTHZ, chunked(3, FAILURE.encode()), counted(4)):
            for offset in range(200):
                client.sendall(request[offset:offset + 1])
            client.sendall(request[200:])
            assert read_reply(client)[0] == 200
        last = HEALTHZ.replace(b"\r\n\r\n", b"\r\nConnection: close\r\n\r\n")
        client.sendall(HEALTHZ * 200 + counted(5) + chunked(6, LARGE_LOG) + counted(7) + last)
        assert client.makefile("rb").read().count(b"HTTP/1.1 200 ") == 204
    assert heisen.sql("SELECT count(*) FROM failures") == [(7,)]


def test_the_same_holds_over_tls(heisen, certificate):  # noqa: F811
    daemon = heisen.serve({"tls": {"certificate": "cert.pem", "key": "key.pem"}})
    context = ssl.create_default_context(cafile=certificate)
    for token, size, status in [(daemon.admin, MIB, 200), ("hsn_wrong", MIB, 401), (daemon.admin, 9 * MIB, 413)]:
        with context.wrap_socket(connect(daemon), server_hostname="127.0.0.1") as client:
            client.sendall(post_head(token, size) + LARGE_LOG.rjust(size, b"\n"))
            assert read_reply(client)[0] == status


def test_nesting_is_bounded(daemon):
    status, reply = daemon.request("POST", "/api/v1/jobs/lease", "[" * 100_000)
    assert status == 400 and "depth" in reply["error"]["message"]
    status, reply = daemon.request("POST", "/api/v1/reports", "<testsuite>" * 10_000)
    assert status == 400 and "nested too deeply" in reply["error"]["message"]


def test_expansion_is_bounded(heisen, daemon):
    def packed(size):
        (heisen.home / "part").write_bytes(b"\n" * size)
        return subprocess.run(["zstd", "-c", heisen.home / "part"], check=True, capture_output=True).stdout

    path = "/api/v1/uploads/" + "a" * 32
    assert daemon.request("PUT", path, packed(4 * MIB))[0] == 200
    assert "4 MiB" in daemon.request("PUT", path, packed(4 * MIB + 1))[1]["error"]["message"]
    assert "16 GiB" in daemon.request("PUT", path, packed(1), offset=16 << 30)[1]["error"]["message"]
    assert daemon.request("PUT", path, packed(1), offset=1 << 30)[0] == 409
