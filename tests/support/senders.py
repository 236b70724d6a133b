"""CI jobs that send numbered reports, and know which of them the daemon has acknowledged."""

import http.client
import itertools
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from support.planted import FAILURE
from support.programs import PATIENCE_S


def numbered_log(run):
    """Some start a cluster, and most join one."""
    return f"output of run {run}\n" * 20 + FAILURE.replace("size", f"size_{'abcdefghij'[run % 10] * (1 + run // 500)}")


class Senders:
    def __init__(self, daemon):
        self.daemon = daemon
        self.numbers = itertools.count()
        self.acknowledged, self.owed = set(), []
        self.refusals = []

    def send(self):
        """A report that was not acknowledged is sent again first. False if this one was not."""
        try:
            run = self.owed.pop()
        except IndexError:
            run = next(self.numbers)
        try:
            status, reply = self.daemon.request("POST", "/api/v1/reports", numbered_log(run), run=run)
        except (OSError, ValueError, http.client.HTTPException):
            status = None
        if status == 200:
            self.acknowledged.add(run)
            return True
        self.owed.append(run)
        if status:
            self.refusals.append((status, reply["error"]["message"]))
        return False

    def send_at_once(self, count):
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda _: self.send(), range(count)))

    @contextmanager
    def running(self, threads=8):
        done = threading.Event()

        def keep_sending():
            while not done.is_set():
                self.send()

        with ThreadPoolExecutor(threads) as pool:
            tasks = [pool.submit(keep_sending) for _ in range(threads)]
            try:
                yield
            finally:
                done.set()
        for task in tasks:
            task.result()

    def check(self, database):
        """It is sound, holds each acknowledged report once, and holds no part of a report."""
        with closing(sqlite3.connect(database, timeout=PATIENCE_S)) as connection:
            connection.execute("BEGIN")
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert not connection.execute("PRAGMA foreign_key_check").fetchall()
            stored = Counter(int(run) for (run,) in connection.execute(
                "SELECT r.run FROM reports r JOIN failures f ON f.report_id = r.id"
                " JOIN evidence e ON e.id = f.evidence_id"))
            totals = connection.execute("SELECT (SELECT count(*) FROM reports), (SELECT count(*) FROM evidence),"
                                        " (SELECT total(failures) FROM signatures),"
                                        " (SELECT total(reports) FROM projects)")
            assert set(totals.fetchone()) == {len(stored)}
        assert set(stored.values()) <= {1}
        assert self.acknowledged <= set(stored) <= self.acknowledged | set(self.owed)
