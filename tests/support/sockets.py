"""Bare connections to a test's daemon, for requests that a polite client would not send."""

import http.client
import json
import os
import re
import socket
from contextlib import suppress
from pathlib import Path

from support.programs import PATIENCE_S

HEALTHZ = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def connect(daemon, first_bytes=b"", reads_slowly=False):
    host, port = daemon.address.rsplit(":", 1)
    client = socket.socket()
    if reads_slowly:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # which keeps the sender's buffer small too
    client.settimeout(PATIENCE_S)
    client.connect((host, int(port)))
    client.sendall(first_bytes)
    return client


def post_head(token, size, query=""):
    """With no size, the body is to be chunked."""
    return (f"POST /api/v1/reports?{query} HTTP/1.1\r\nHost: localhost\r\n"
            + (f"Authorization: Bearer {token}\r\n" if token else "")
            + ("Transfer-Encoding: chunked" if size is None else f"Content-Length: {size}") + "\r\n\r\n").encode()


def read_reply(client):
    """Its status and its JSON."""
    with http.client.HTTPResponse(client) as reply:
        reply.begin()
        return reply.status, json.loads(reply.read())


def memory_mb(daemon, field="VmHWM"):
    """By default, the most that it has ever had."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{daemon.process.popen.pid}/status").read_text())[1]) / 1024


def descriptors(daemon, except_for=()):
    count = 0
    for link in Path(f"/proc/{daemon.process.popen.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            count += not os.readlink(link).endswith(except_for)
    return count
