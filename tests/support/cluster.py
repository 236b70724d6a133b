"""What the tests of pools on real clusters share."""

import signal
import socket
from contextlib import ExitStack

from support.programs import wait_for


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def add_pool(daemon, pool, project):
    """A pool needs the daemon's URL, which is known only once that listens."""
    daemon.configure({"pools": {"far": pool | {"server": daemon.url}}, "projects": {"default": project}})
    daemon.process.send(signal.SIGHUP)
    wait_for(lambda: daemon.call("GET", "/workers")["pools"])


def live_tokens(heisen):
    return heisen.sql("SELECT name FROM tokens WHERE role = 'worker' AND revoked_at IS NULL")
