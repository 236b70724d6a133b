"""Tokens, addresses and TLS."""

import stat
import signal
import socket
import ssl
import subprocess

import pytest
from support.planted import FAILURE, OTHER_FAILURE


def test_only_healthz_is_open_and_roles_are_kept_apart(heisen):
    daemon = heisen.serve()
    assert daemon.request("GET", "/healthz", token=None)[0] == 200
    for token, status in [(None, 401), ("hsn_wrong", 401), (heisen.token("read"), 403), (heisen.token("report"), 200)]:
        assert daemon.request("POST", "/api/v1/reports", FAILURE, token=token)[0] == status
    assert heisen.sql("SELECT count(*) FROM reports") == [(1,)]


def test_tokens_are_stored_hashed_and_can_be_revoked(heisen):
    token = heisen.token("read", "--name", "dashboard")
    daemon = heisen.serve()
    assert not any(token.encode() in path.read_bytes() for path in heisen.home.glob("heisen.db*") if path.is_file())
    assert stat.S_IMODE(heisen.db.stat().st_mode) == 0o600
    assert daemon.request("GET", "/api/v1/clusters", token=token)[0] == 200

    (listed,) = [row for row in heisen.json("token", "list", env=daemon.client_env)["tokens"] if row["name"]]
    heisen.run("token", "revoke", listed["id"], env=daemon.client_env)
    assert daemon.request("GET", "/api/v1/clusters", token=token)[0] == 401


def test_a_token_for_one_project_reaches_no_other(heisen):
    daemon = heisen.serve()
    theirs = daemon.report(OTHER_FAILURE, project="theirs")
    token = heisen.token("admin", "--project", "ours")
    ours = daemon.report(FAILURE, token=token)
    assert [cluster["id"] for cluster in daemon.call("GET", "/clusters", token=token)["clusters"]] == [ours]
    assert daemon.request("GET", f"/api/v1/clusters/{theirs}", token=token)[0] == 404
    assert daemon.request("POST", "/api/v1/reports", FAILURE, token=token, project="theirs")[0] == 403
    assert daemon.call("POST", "/tokens", token=token, role="admin")["project"] == "ours"


def test_bodies_are_bounded_but_large_logs_travel_in_parts(heisen):
    daemon = heisen.serve()
    log = "all is well on this line\n" * 500_000 + FAILURE + "\n"
    assert daemon.request("POST", "/api/v1/reports", log)[0] == 413
    assert heisen.ingest(log, env=daemon.client_env) == heisen.ingest(log)
    assert heisen.sql("SELECT count(*) FROM reports") == [(1,)]
    assert not list((heisen.home / "heisen.db-files" / "uploads").iterdir())


def test_listening_beyond_loopback_needs_tls(heisen):
    assert "behind_tls_proxy" in heisen.run("serve", "--listen", "0.0.0.0:0", status=1).stderr


def test_one_daemon_serves_a_database(heisen):
    heisen.serve()
    (heisen.home / "link.db").symlink_to(heisen.db)
    for name in "heisen.db", "link.db":
        assert "already serving" in heisen.run("serve", "--db", name, "--listen", "127.0.0.1:0", status=1).stderr


def make_certificate(heisen):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj",
                    "/CN=heisen", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"],
                   cwd=heisen.home, check=True, capture_output=True)
    return heisen.home / "cert.pem"


@pytest.fixture
def certificate(heisen):
    return make_certificate(heisen)


def test_a_reload_takes_a_renewed_certificate_but_not_a_broken_one(heisen, certificate):
    daemon = heisen.serve({"tls": {"certificate": "cert.pem", "key": "key.pem"}})
    host, port = daemon.address.split(":")
    first = certificate.read_text()
    (heisen.home / "key.pem").write_text("cut short")
    daemon.process.popen.send_signal(signal.SIGHUP)
    daemon.process.wait_for_output("keeping the old certificate")
    assert ssl.get_server_certificate((host, port)) == first

    second = make_certificate(heisen).read_text()
    daemon.process.popen.send_signal(signal.SIGHUP)
    daemon.process.wait_for_output("reloaded the configuration\n")
    assert ssl.get_server_certificate((host, port)) == second != first


def test_every_client_verifies_tls(heisen, plant, certificate):
    planted = plant()
    daemon = heisen.serve({"tls": {"certificate": "cert.pem", "key": "key.pem"},
                           "projects": {"default": planted.project}})
    assert daemon.url.startswith("https://")
    assert "certificate" in heisen.run("list", env=daemon.client_env, status=1).stderr
    daemon.worker("wary").wait_for_output("certificate")

    trusting = daemon.client_env | {"HEISEN_CA_FILE": str(certificate)}
    daemon.worker("trusting", "--ca-file", certificate)
    assert heisen.json("hunt", heisen.ingest(FAILURE, env=trusting), env=trusting)["culprit"] == planted.culprit


def test_a_reply_to_head_has_no_body(heisen):
    host, port = heisen.serve({}).address.split(":")
    with socket.create_connection((host, port)) as client:
        client.sendall(b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        reply = client.makefile("rb").read()
    assert b"Content-Length: 16\r\n" in reply and reply.endswith(b"\r\n\r\n")
