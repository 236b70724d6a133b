"""What a release has stored opens in every later one. A released migration never changes: add another."""

import json
import math
import re
import sqlite3
from contextlib import closing

import pytest
from support.fake_tracker import FakeTracker
from support.planted import FAILURE
from support.programs import Heisen
from support.stored import BUSY_CULPRIT, FOLDER, HOME, RESULTS, RESULTS_ORIGIN, TRACKER, busy_project

FORMATS = sorted(FOLDER.glob("format-*.sql"))


@pytest.fixture(params=FORMATS, ids=lambda path: path.stem)
def stored(request, heisen):
    with closing(sqlite3.connect(heisen.db)) as db:
        db.executescript(request.param.read_text())
    return heisen


def schema(heisen):
    heisen.run("list")
    return {name: re.sub(r"--.*|\s", "", sql or "") for name, sql in heisen.sql("SELECT name, sql FROM sqlite_schema")}


def test_the_newest_format_is_kept(heisen):
    heisen.run("list")
    assert FOLDER / f"format-{heisen.sql('PRAGMA user_version')[0][0]}.sql" in FORMATS


def test_it_ends_with_the_schema_of_a_new_database(stored, tmp_path_factory):
    assert schema(stored) == schema(Heisen(tmp_path_factory.mktemp("new")))
    assert stored.sql("PRAGMA integrity_check") == [("ok",)] and not stored.sql("PRAGMA foreign_key_check")


def test_its_answers_and_decisions_remain(stored):
    ((hunted, culprit),) = stored.sql("SELECT cluster_id, culprit FROM hunts")
    shown = stored.json("show", hunted)
    assert shown["culprit"]["commit"] == culprit and shown["rerun_rate"]["hits"] == 10
    assert "q->size > 0" in shown["evidence"]["excerpt"]
    assert stored.sql("SELECT test, platform, passed, failed FROM test_history ORDER BY test") == [
        ("socket.accepts", "linux-arm64", 0, 1), ("socket.opens", "linux-arm64", 1, 0)]
    assert [cluster["failures"] for cluster in stored.json("list", "--state", "muted")["clusters"]] == [1]


def test_its_failures_count_in_a_filtered_list(stored):
    def counts(*filters):
        return {cluster["id"]: cluster["failures"] for cluster in stored.json("list", *filters)["clusters"]}

    assert counts("--since", "2020-01-01") == counts()
    assert sum(counts("--arch", "arm64").values()) == stored.sql(
        "SELECT count(*) FROM failure_details WHERE arch = 'arm64' AND hunt_id IS NULL")[0][0] > 0


def test_the_failures_of_its_nights_count(heisen):
    with closing(sqlite3.connect(heisen.db)) as db, db:
        db.executescript((FOLDER / "format-9.sql").read_text())
        # The hunt's failures stand in for a night's, which that format counted in the same way.
        nightly = db.execute("UPDATE failures SET on_branch = 1 WHERE observation_id").rowcount
        ((cluster,),) = db.execute("SELECT cluster_id FROM hunts")
    shown = heisen.json("show", cluster)
    assert (shown["failures"], shown["nightly_failures"], shown["rerun_failures"]) == (1 + nightly, nightly, 0)
    assert heisen.sql("SELECT sum(failures) FROM cluster_days WHERE cluster_id = ?", cluster) == [(1 + nightly,)]
    ((impact, day),) = heisen.sql("SELECT impact, last_seen / 86400 FROM signatures WHERE cluster_id = ?", cluster)
    assert math.exp(impact - day * math.log(2) / 7) == pytest.approx(1 + nightly, rel=0.1)


def test_a_report_that_it_holds_still_counts_once(stored):
    cluster = stored.ingest(RESULTS, *RESULTS_ORIGIN)
    assert stored.sql("SELECT failures, muted FROM cluster_overview WHERE id = ?", cluster) == [(1, 1)]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("busy-*.sql")), ids=lambda path: path.stem)
def test_its_running_hunt_ends_and_its_issue_gets_the_news(heisen, path):
    with FakeTracker() as tracker:
        address = tracker.url.removeprefix("http://")
        with closing(sqlite3.connect(heisen.db)) as db:
            db.executescript(path.read_text().replace(HOME, str(heisen.home)).replace(TRACKER, address))
        tracker.issues[tracker.add()] = json.loads(path.with_suffix(".json").read_text().replace(TRACKER, address))
        ((cluster, state),) = heisen.sql("SELECT cluster_id, state FROM hunts")
        assert state == "running" and heisen.sql("SELECT 1 FROM jobs WHERE lease IS NOT NULL")

        bot, commits = busy_project(heisen, tracker)
        daemon = heisen.serve(bot.config | {"lease": "1s"})
        daemon.worker("two")
        assert daemon.report(FAILURE, commit=commits[-1], branch="main", run=2) == cluster
        assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == commits[BUSY_CULPRIT]
        assert heisen.json("hunts", 1)["proof"]["parent_hits"] == 0

        assert "file" not in bot.round() and list(tracker.issues) == [1]
        assert commits[BUSY_CULPRIT][:10] in tracker.issues[1]["body"]
        assert sum(commits[BUSY_CULPRIT][:10] in comment for comment in tracker.comments[1]) == 1
