"""The operator's commands and the daemon's services, on a database with two failures and on a copy of the large one.

Each is timed once. The yardstick is SQLite's own integrity check, which reads the whole file.
"""

import time

import large_database
from large_database import failure_text
from stopwatch import scratch_heisen
from support.fake_ci import FakeGitHub, ago
from support.fake_tracker import Bot, FakeTracker
from support.polling import Polled, crash
from support.programs import BUILD, wait_for

IDLE_S, POLLED_RUNS, DAY_S = 10, 200, 86400


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def poll(heisen):
    with FakeGitHub() as github:
        for run in range(POLLED_RUNS):
            github.fail(crash(), ago(600 + run))
        polled = Polled(heisen, github)
        seconds = timed(lambda: polled.command("backfill", "--since", "1d"))
    assert heisen.sql("SELECT reports FROM projects WHERE name = 'app'") == [(POLLED_RUNS,)]
    return seconds


def triage(heisen):
    """A round that files issues, and the next."""
    with FakeTracker() as tracker:
        bot = Bot(heisen, tracker)
        seconds = timed(bot.round), timed(bot.round)
        assert tracker.issues
    del heisen.env["HEISEN_CONFIG"]
    return seconds


def idle_cpu(heisen):
    daemon = heisen.serve()
    time.sleep(IDLE_S)
    before = daemon.process.cpu_seconds()
    time.sleep(IDLE_S)
    used = daemon.process.cpu_seconds() - before
    daemon.process.stop()
    return used


def prune_a_tenth(heisen):
    ((last,),) = heisen.sql("SELECT max(id) / 10 + 1 FROM reports")
    heisen.sql("UPDATE reports SET received_at = received_at - ? WHERE id <= ?", 400 * DAY_S, last)
    heisen.serve()
    return timed(lambda: wait_for(lambda: heisen.sql("SELECT cleared_report_id FROM retention") == [(last,)]))


def measure(heisen):
    def command(*words, **options):
        return timed(lambda: heisen.run(*words, **options))

    (hot,), (second,) = heisen.sql("SELECT cluster_id FROM signatures ORDER BY id LIMIT 2")
    yield "SQLite's integrity check", timed(lambda: heisen.sql("PRAGMA integrity_check"))
    yield "backup", command("backup", heisen.home / "backup.db")
    yield "merge", command("merge", second, hot)
    yield "undo", command("undo", *heisen.sql("SELECT max(event_id) FROM decisions")[0])
    yield "doctor", command("doctor", status=None)
    yield "recluster", command("recluster")
    yield from zip(("triage, filing", "triage, again"), triage(heisen))
    yield f"poll {POLLED_RUNS} runs", poll(heisen)
    yield f"idle CPU in {IDLE_S} s", idle_cpu(heisen)
    yield "prune a tenth", prune_a_tenth(heisen)


def main():
    with scratch_heisen() as small, scratch_heisen() as large:
        for number in (1, 2):
            small.ingest(failure_text(number))
        large_database.cached(BUILD / "large-database").run("backup", large.db)
        print(f"{'seconds':<26}{'small':>8}{'large':>8}")
        for (name, small_s), (_, large_s) in zip(measure(small), measure(large)):
            print(f"{name:<26}{small_s:>8.2f}{large_s:>8.2f}", flush=True)


if __name__ == "__main__":
    main()
