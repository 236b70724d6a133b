"""Sign-in links, sessions, open reading, and what is served to anyone."""

import http.client
import json
import re
import signal
from contextlib import closing

import pytest
from support.planted import FAILURE, OTHER_FAILURE
from support.programs import wait_for

PAGE = {"X-Heisen-Page": "1"}


def exchange(daemon, method, path, headers=None):
    with closing(http.client.HTTPConnection(daemon.address)) as connection:
        connection.request(method, path, headers=headers or {})
        reply = connection.getresponse()
        return reply.status, reply.headers, reply.read()


def sign_in(daemon, credential):
    """The status, and the header that carries the session."""
    status, headers, _ = exchange(daemon, "POST", "/api/v1/session", {"Authorization": f"Bearer {credential}"})
    return status, {"Cookie": headers.get("Set-Cookie", "").split(";")[0]}


def status_of(daemon, headers, method="GET", path="/api/v1/clusters"):
    return exchange(daemon, method, path, headers)[0]


def link_code(heisen, *arguments):
    return heisen.run("sign-in", *arguments).stdout.strip().split("#")[1]


def test_only_the_first_start_prints_a_link_and_it_works_once(heisen):
    daemon = heisen.serve()
    code = re.search(re.escape(daemon.url) + r"/sign-in#(\w+)", daemon.process.output())[1]
    assert status_of(daemon, {"Authorization": f"Bearer {code}"}) == 401
    status, cookie = sign_in(daemon, code)
    assert status == 200 and sign_in(daemon, code)[0] == 401

    daemon.process.stop()
    daemon.start()
    assert "/sign-in#" not in daemon.process.output()
    assert json.loads(exchange(daemon, "GET", "/api/v1/session", cookie)[2])["role"] == "admin"
    stored = b"".join(path.read_bytes() for path in heisen.home.glob("heisen.db*") if path.is_file())
    assert code.encode() not in stored and cookie["Cookie"].split("=")[1].encode() not in stored


def test_links_and_sessions_expire(heisen):
    daemon = heisen.serve()
    _, cookie = sign_in(daemon, link_code(heisen))
    late = link_code(heisen)
    heisen.sql("UPDATE sign_in_links SET expires_at = expires_at - 15 * 60")
    heisen.sql("UPDATE sessions SET expires_at = expires_at - 30 * 86400")
    assert sign_in(daemon, late)[0] == 401
    assert status_of(daemon, cookie) == 401


def test_a_link_carries_its_role_and_project(heisen):
    daemon = heisen.serve()
    ours, theirs = daemon.report(FAILURE, project="ours"), daemon.report(OTHER_FAILURE, project="theirs")
    _, cookie = sign_in(daemon, link_code(heisen, "--role", "read", "--project", "ours"))
    assert status_of(daemon, cookie, path=f"/api/v1/clusters/{ours}") == 200
    assert status_of(daemon, cookie, path=f"/api/v1/clusters/{theirs}") == 404
    assert status_of(daemon, cookie | PAGE, "POST", "/api/v1/sign-in-links") == 403
    assert sign_in(daemon, heisen.token("worker"))[0] == 403
    heisen.run("sign-in", "--role", "worker", status=2)


def test_a_session_ends_with_its_token_or_on_signing_out(heisen):
    daemon = heisen.serve()
    token = daemon.call("POST", "/tokens", role="read")
    first, second = sign_in(daemon, token["token"])[1], sign_in(daemon, token["token"])[1]
    assert status_of(daemon, first | PAGE, "DELETE", "/api/v1/session") == 200
    assert (status_of(daemon, first), status_of(daemon, second)) == (401, 200)
    daemon.call("DELETE", f"/tokens/{token['id']}")
    assert status_of(daemon, second) == 401

    _, linked = sign_in(daemon, link_code(heisen))
    status_of(daemon, linked | PAGE, "DELETE", "/api/v1/session")
    assert daemon.call("GET", "/tokens")["tokens"][-1]["revoked_at"]


def test_a_cookie_alone_changes_nothing(heisen):
    daemon = heisen.serve()
    _, cookie = sign_in(daemon, daemon.admin)
    assert status_of(daemon, cookie, "POST", "/api/v1/tokens?role=admin") == 403
    assert status_of(daemon, cookie | PAGE, "POST", "/api/v1/tokens?role=admin") == 200
    _, headers, _ = exchange(daemon, "OPTIONS", "/api/v1/tokens", {"Origin": "http://127.0.0.1:1"})
    assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize("proxied", [False, True])
def test_the_cookie_is_kept_from_scripts_other_sites_and_plain_http(heisen, proxied):
    daemon = heisen.serve({"behind_tls_proxy": proxied, "web": {"url": "https://heisen.example.org/"}})
    _, headers, _ = exchange(daemon, "POST", "/api/v1/session", {"Authorization": f"Bearer {daemon.admin}"})
    cookie, *attributes = headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
    assert ("Secure" in attributes) == cookie.startswith("__Host-") == proxied
    assert status_of(daemon, {"Cookie": f"other=1; {cookie}"}) == 200
    assert heisen.run("sign-in").stdout.startswith("https://heisen.example.org/sign-in#")


def test_open_reading_allows_reading_alone_and_under_our_own_names(heisen):
    daemon = heisen.serve({"web": {"open_reading": True, "url": "https://heisen.example.org"}})
    for host, status in [(daemon.address, 200), ("localhost:80", 200), ("[::1]:7337", 200), ("HEISEN.example.org", 200),
                         ("rebound.example.net", 401), ("127.0.0.1.example.net", 401), ("", 401)]:
        assert status_of(daemon, {"Host": host}) == status, host
    for method, path in [("POST", "/api/v1/reports"), ("GET", "/api/v1/tokens"), ("POST", "/api/v1/sign-in-links")]:
        assert status_of(daemon, PAGE, method, path) == 401
    assert status_of(daemon, {"Authorization": "Bearer hsn_wrong"}) == 401

    daemon.configure({})
    daemon.process.send(signal.SIGHUP)
    wait_for(lambda: status_of(daemon, {}) == 401, "reading to close")


def test_searching_with_a_large_log_takes_a_token_for_reading(heisen):
    daemon = heisen.serve({"web": {"open_reading": True}})
    cluster = daemon.report(FAILURE)
    log = "all is well on this line\n" * 200_000 + FAILURE
    found = heisen.json("search", "-", input=log, env=daemon.client_env | {"HEISEN_TOKEN": heisen.token("read")})
    assert [match["id"] for match in found["clusters"]] == [cluster]
    assert status_of(daemon, PAGE, "PUT", "/api/v1/uploads/" + "0" * 32) == 401


def test_the_shell_is_open_and_the_api_is_not(heisen):
    daemon = heisen.serve()
    status, headers, shell = exchange(daemon, "GET", "/")
    assert status == 200 and "default-src 'none'" in headers["Content-Security-Policy"]
    assert exchange(daemon, "GET", "/clusters/abc?from=mail")[2] == shell
    assert exchange(daemon, "GET", "/", {"If-None-Match": headers["ETag"]})[::2] == (304, b"")
    assert b"Chart.js" in exchange(daemon, "GET", "/static/chart.min.js")[2]
    assert status_of(daemon, {}) == 401
    for path in ("/api/v1/nothing", "/static/nothing.js", "/static/../../../schema/web.schema.json"):
        status, _, body = exchange(daemon, "GET", path)
        assert status == 404 and json.loads(body)["error"]["message"]
