"""Time passes here by moving the stored times of arrival back. A daemon prunes when it starts."""

import time

from support.planted import FAILURE, OTHER_FAILURE
from support.programs import wait_for

DAY = 86400
PRUNED = """SELECT expired_report_id = ? AND cleared_report_id = expired_report_id FROM retention"""


def results(tests=3):
    passes = "".join(f'<testcase classname="queue" name="passes{n}"/>' for n in range(tests))
    return (f'<testsuite>{passes}<testcase classname="queue" name="pops">'
            f'<failure>{FAILURE.replace(">", "&gt;")}</failure></testcase></testsuite>')


def grow_old(heisen, days=400):
    heisen.sql("UPDATE reports SET received_at = received_at - ?", days * DAY)
    return heisen.sql("SELECT max(id) FROM reports")[0][0]


def prune(heisen, daemon, through):
    daemon.process.stop()
    daemon.start()
    wait_for(lambda: heisen.sql(PRUNED, through) == [(1,)], "pruning")


def runs_kept(heisen):
    return sorted(int(run) for (run,) in heisen.sql("SELECT r.run FROM failures JOIN reports r ON r.id = report_id"))


def test_counts_rates_decisions_and_the_best_evidence_stay_and_the_file_shrinks(heisen):
    daemon = heisen.serve({"retention": {"examples": 3}})
    for run in range(230):
        cluster = daemon.report(results(tests=210), run=run, arch="arm" if run == 7 else "x86",
                                pull_request=str(run > 226).lower(), url="https://ci.example/" + "bulk/" * 600)
    daemon.call("POST", "/reports", '<testsuite><testcase name="alone"/></testsuite>')
    rare = daemon.report(OTHER_FAILURE, run=1000)
    heisen.run("mute", rare)
    through = grow_old(heisen)
    daemon.report(results(), run=2000, arch="x86")

    def summary():
        history = daemon.call("GET", f"/clusters/{cluster}/history")
        listed = heisen.json("list")["clusters"]
        tables = "test_history WHERE test = 'queue.pops'", "hit_days", "tallies", "decisions", "events"
        return ([(row["id"], row["failures"], row["first_seen"], row["muted"]) for row in listed],
                history["days"], heisen.json("show", cluster),
                [heisen.sql(f"SELECT * FROM {table}") for table in tables])

    def size():
        return sum(path.stat().st_size for path in (heisen.db, heisen.db.with_name("heisen.db-wal")) if path.exists())

    daemon.process.stop()
    size_before = size()
    heisen.sql("UPDATE clusters SET unhunted_failure_id = NULL")
    daemon.configure({"retention": {"prune": False}})
    daemon.start()
    before = summary()
    daemon.configure({"retention": {"examples": 3}})
    prune(heisen, daemon, through)

    assert summary() == before
    assert runs_kept(heisen) == [0, 7, 225, 226, 1000, 2000]
    assert heisen.sql("SELECT count(*) FROM reports") == heisen.sql("SELECT count(*) FROM evidence") == [(6,)]
    assert heisen.sql("SELECT DISTINCT report_id FROM test_results") == [(through + 1,)]
    wait_for(lambda: size() < size_before / 2, "the file to shrink")
    assert heisen.sql("PRAGMA integrity_check") == [("ok",)] and not heisen.sql("PRAGMA foreign_key_check")


def test_only_tests_that_have_failed_keep_their_old_totals(heisen):
    daemon = heisen.serve()

    def report(age, **cases):
        xml = "".join(f'<testcase name="{name}">{"<failure/>" * fails}</testcase>' for name, fails in cases.items())
        daemon.call("POST", "/reports", f"<testsuite>{xml}</testsuite>", run=age, ran_at=int(time.time()) - age * DAY)

    for age in range(400, 410):
        report(age, flaky=age == 405, sound=False, **{f"made_up_{age}_{n}": False for n in range(400)})
    through = grow_old(heisen)
    report(0, flaky=False, sound=False)
    prune(heisen, daemon, through)
    assert [test["name"] for test in daemon.call("GET", "/tests")["tests"]] == ["flaky", "sound"]
    assert heisen.sql("SELECT test_id, sum(passed), sum(failed) FROM test_days GROUP BY 1") == [(1, 10, 1), (2, 1, 0)]


def test_a_pruned_report_that_is_sent_again_counts_once_and_gets_the_same_answer(heisen):
    daemon = heisen.serve({"retention": {"examples": 1}})

    def send_all():
        return [daemon.call("POST", "/reports", results(), run=run, arch="arm", file="r.xml") for run in range(5)]

    answers = send_all()
    prune(heisen, daemon, grow_old(heisen))
    assert runs_kept(heisen) == [0, 4]
    assert send_all() == answers
    assert heisen.json("list")["clusters"][0]["failures"] == 5


def test_age_counts_from_arrival_and_examples_give_way_to_later_ones(heisen):
    daemon = heisen.serve({"retention": {"examples": 1}})
    long_ago = int(time.time()) - 2000 * DAY
    for run in range(3):
        daemon.report(FAILURE, run=run, ran_at=long_ago + run, backfill="true")
    through = grow_old(heisen)
    for run in range(3, 6):
        daemon.report(FAILURE, run=run, ran_at=long_ago + run, backfill="true")
    grow_old(heisen, days=360)
    prune(heisen, daemon, through)
    assert runs_kept(heisen) == [0, 2, 3, 4, 5]
    prune(heisen, daemon, grow_old(heisen, days=10))
    assert runs_kept(heisen) == [0, 5]


def test_a_hunt_keeps_its_answer_and_a_cluster_its_latest_dump(heisen, plant):
    daemon = heisen.serve({"projects": {"default": plant().project}})
    worker = daemon.worker("one")
    cluster = daemon.report(FAILURE)
    hunts = daemon.wait_for_hunts(cluster)["hunts"]
    worker.stop()
    hits = heisen.sql("SELECT id, hits FROM observation_hits")
    heisen.sql("INSERT INTO run_files (observation_id, name, size, content)"
               " SELECT id, 'core', 0, x'' FROM observations")
    heisen.sql("UPDATE observations SET created_at = created_at - ?", 400 * DAY)
    prune(heisen, daemon, grow_old(heisen))

    latest = heisen.sql("SELECT max(id) FROM observations")
    wait_for(lambda: heisen.sql("SELECT observation_id FROM run_files") == latest, "old dumps to go")
    assert heisen.sql("SELECT id, hits FROM observation_hits") == hits
    assert [hunt["culprit"] for hunt in daemon.wait_for_hunts(cluster)["hunts"]] == [hunt["culprit"] for hunt in hunts]


def test_an_old_night_leaves_only_its_failures(heisen, plant):
    project = plant(condition='[ "$HEISEN_TEST" = queue ]').project
    project |= {"nightly": {"tests": ["queue", "socket"], "runs": 2}, "hunts": {"automatic": False}}
    daemon = heisen.serve({"projects": {"default": project}})
    daemon.worker("one")
    loud, _ = heisen.json("nightly", env=daemon.client_env)["cells"]
    heisen.sql("UPDATE nights SET ended_at = ended_at - ?", 400 * DAY)
    prune(heisen, daemon, 0)
    wait_for(lambda: not heisen.sql("SELECT 1 FROM nights"), "the night to go")
    assert heisen.sql("SELECT id FROM hunts") == heisen.sql("SELECT hunt_id FROM rerun_rates") == [(loud["hunt"],)]
