"""What is filed, and how the bot follows people."""

import json
import threading
import time

import pytest
from support.fake_service import Reply
from support.fake_tracker import Bot, FakeTracker, assertion, stamp
from support.openapi import Api
from support.planted import FAILURE, git
from support.programs import wait_for


@pytest.fixture
def bot(heisen):
    with FakeTracker() as tracker:
        yield Bot(heisen, tracker)


def results(failing, passing):
    cases = [f'<testcase name="t{i}"><failure>{assertion(f"part_{chr(97 + i)}")}</failure></testcase>'
             for i in range(failing)] + [f'<testcase name="p{i}"/>' for i in range(passing)]
    return f"<testsuite>{''.join(cases)}</testsuite>"


def test_a_dry_run_needs_no_tracker_and_changes_nothing(heisen):
    for run in range(3):
        assert "nothing to do" in heisen.run("triage", "--dry-run").stdout
        heisen.ingest(assertion("queue"), "--run", run, "--branch", "main", "--arch", "arm")
    before = heisen.sql("SELECT count(*) FROM events")
    shown = heisen.run("triage", "--dry-run").stdout
    assert "Would file" in shown and "queue->size > 0" in shown and "`main` (3)" in shown and "`arm` (3)" in shown
    assert heisen.sql("SELECT count(*) FROM events") == before and not heisen.sql("SELECT * FROM issues")
    assert "--dry-run" in heisen.run("triage", status=1).stderr


def test_an_issue_links_to_the_page_only_at_a_configured_address(heisen):
    for run in range(3):
        cluster = heisen.ingest(assertion("queue"), "--run", run)
    heisen.serve()
    assert "http" not in heisen.run("triage", "--dry-run").stdout
    (heisen.home / "public.yaml").write_text("web: {url: 'https://heisen.example.org/'}")
    shown = heisen.run("triage", "--dry-run", "--config", heisen.home / "public.yaml").stdout
    assert f"(https://heisen.example.org/clusters/{cluster})" in shown


def test_only_real_failures_on_the_branches_count(bot):
    bot.configure(threshold=2)
    for _ in range(3):
        bot.fail(assertion("proposed"), "--pull-request")
        bot.fail(assertion("ancient"), "--backfill")
        bot.fail(assertion("private"), "--branch", "someone/experiment")
        bot.fail("cp: error writing 'out.bin': No space left on device\n", "--failed")
        muted = bot.fail(assertion("muted"))
    bot.heisen.run("mute", muted)
    for form in ("a log", "its result file"):
        bot.heisen.ingest(assertion("once") + form, "--run", "same", "--job", "tests")
    assert bot.round() == []
    bot.fail(assertion("once"))
    assert bot.round() == ["file"] and bot.round() == []
    assert "once->size" in bot.tracker.issues[1]["title"] and bot.events().count("issue-filed") == 1


def test_counts_are_updated_in_place_and_edits_survive(bot):
    bot.fail(assertion("queue"), "--branch", "main")
    bot.round()
    body = bot.tracker.issues[1]["body"].replace("### Failures\n", "### Failures\nOnly on Tuesdays?\n")
    bot.tracker.edit(1, title="Better", labels=["mine"], body=f"Above\n{body}Below".replace("\n", "\r\n"))
    for count in (2, 3):
        bot.fail(assertion("queue"), "--branch", "main")
        assert bot.round("--dry-run") == bot.round() == ["update"]
        issue = bot.tracker.issues[1]
        assert f"`main` ({count})" in issue["body"] and issue["body"].count("`main`") == 1
        assert issue["body"].startswith("Above\r\n") and issue["body"].endswith("\r\nBelow")
        assert issue["body"].count("Only on Tuesdays?") == 1
    assert (issue["title"], issue["labels"], bot.tracker.comments[1]) == ("Better", [{"name": "mine"}], [])
    bot.tracker.edit(1, body="All mine")
    bot.fail(assertion("queue"))
    assert bot.round() == [] and len(bot.tracker.issues) == 1


def test_rules_route_issues(bot):
    bot.configure(rules=[{"match": {"file": "^src/queue", "platform": "arm"}, "labels": "queues", "assignees": "ada"},
                         {"match": {"signature": "stack"}, "assignees": "has-left"}])
    for name in ("queue", "stack"):
        bot.fail(assertion(name), "--arch", "arm")
        assert bot.round() == ["file"]
    queue, stack = bot.tracker.issues.values()
    assert queue["labels"] == [{"name": "flaky-test"}, {"name": "queues"}] and queue["assignees"] == ["ada"]
    assert stack["labels"] == [{"name": "flaky-test"}] and "assignees" not in stack


def test_the_daily_cap_takes_the_commonest_first(bot):
    bot.configure(daily_cap=1)
    for name in ("rare", "common", "common"):
        bot.fail(assertion(name))
    assert sorted(bot.round()) == ["capped", "file"] and bot.round() == ["capped"]
    assert "common" in bot.tracker.issues[1]["title"] and bot.events().count("issue-capped") == 1
    bot.let_time_pass(86401)
    assert bot.round() == ["file"]


def test_a_run_in_which_nearly_everything_failed_is_one_breakage(bot):
    bot.configure(daily_cap=50)
    bot.heisen.run("ingest", "--run", "broken", "-", input=results(12, 1))
    assert bot.round() == ["file"] and "12 of 13 tests" in bot.tracker.issues[1]["body"]
    bot.heisen.run("ingest", "--run", "ordinary", "-", input=results(12, 100))
    assert bot.round().count("file") == 11


def test_what_was_closed_as_not_planned_or_deleted_stays_quiet(bot):
    for name in ("queue", "stack"):
        bot.fail(assertion(name))
    bot.round()
    bot.tracker.edit(1, state="closed", state_reason="not_planned")
    del bot.tracker.issues[2]
    for _ in range(2):
        for name in ("queue", "stack"):
            bot.fail(assertion(name))
        assert bot.round() == []
    assert bot.heisen.sql("SELECT state FROM issues ORDER BY number") == [("not-planned",), ("gone",)]
    bot.tracker.edit(1, state="open")
    assert bot.round() == ["update"] and "issue-reopened" in bot.events()


@pytest.mark.parametrize("how", ["reason", "comment"])
def test_closing_as_a_duplicate_merges_and_reopening_parts(bot, how):
    clusters = []
    for name in ("queue", "stack"):
        clusters.append(bot.fail(assertion(name)))
        bot.round()
    if how == "reason":
        bot.tracker.originals[2] = 1
    else:
        bot.tracker.comment(2, "Duplicate of #1")
    bot.tracker.edit(2, state="closed", state_reason="duplicate" if how == "reason" else "completed")
    assert bot.round() == ["update"] and bot.clusters() == {clusters[0]}
    assert "2 failures" in bot.tracker.issues[1]["body"]
    bot.tracker.edit(2, state="open", state_reason="reopened")
    assert bot.round() == ["update"] and bot.clusters() == set(clusters)


def test_a_passer_by_cannot_declare_a_duplicate(bot):
    for name in ("queue", "stack"):
        bot.fail(assertion(name))
    bot.round()
    bot.tracker.edit(2, state="closed", state_reason="completed")
    bot.tracker.comment(2, "Duplicate of #1", by="eve", association="NONE")
    assert bot.round() == [] and len(bot.clusters()) == 2
    bot.tracker.comment(2, "Dupe of #1", by="ben", association="MEMBER")
    assert bot.round() == ["update"] and len(bot.clusters()) == 1


def test_a_duplicate_is_not_missed_at_the_rate_limit_of_graphql(bot):
    for name in ("queue", "stack"):
        bot.fail(assertion(name))
    bot.round()
    bot.tracker.originals[2] = 1
    bot.tracker.edit(2, state="closed", state_reason="duplicate")
    bot.tracker.fault("POST", "/api/graphql", {"errors": [{"type": "RATE_LIMITED"}]})
    bot.round(status=1)
    assert bot.round() == ["update"] and len(bot.clusters()) == 1


def test_a_transferred_issue_is_not_taken_for_the_one_with_its_new_number(bot):
    bystander, moved = bot.tracker.add(body="Unrelated."), bot.tracker.add(body="Moved.")
    bot.tracker.issues[moved]["number"] = bystander
    bot.heisen.run("link", bot.fail(assertion("queue")), moved)
    assert bot.round() == ["update"] and bot.tracker.issues[bystander]["body"] == "Unrelated."


def test_news_for_a_deleted_issue_is_dropped(bot):
    queue = bot.fail(assertion("queue"))
    bot.round()
    bot.heisen.run("link", queue, bot.tracker.add())
    del bot.tracker.issues[1]
    assert bot.round() == ["update"] and bot.round() == []


def test_busy_pull_requests_are_not_listed_for_ever(bot):
    for hours in range(2, 12):
        bot.tracker.issues[bot.tracker.add(pull_request={})]["updated_at"] = stamp(time.time() - 3600 * hours)
    bot.round()
    bot.tracker.requests.clear()
    bot.round()
    assert len(bot.tracker.requests) == 1


def test_a_new_tracker_gets_what_the_old_refused_and_none_of_its_rules(bot):
    with FakeTracker() as old:
        old.add(body='```json\n{"ErrorMessage": "stack->size"}\n```', labels=["Known Build Error"])
        old.route("POST", old.path, Reply(410, {"message": "Issues are disabled for this repo"}))
        bot.configure(tracker=old.settings, known_issues={"import": True})
        bot.fail(assertion("queue"))
        assert bot.round(status=1) == ["import", "refused"]
    bot.configure()
    bot.fail(assertion("stack"))
    assert bot.round() == ["file", "file"]


def test_runs_that_only_share_a_number_count_apart(bot):
    bot.configure(threshold=2)
    for commit in "ab":
        bot.heisen.ingest(assertion("queue"), "--run", 1, "--job", "app", "--commit", commit * 40)
    assert bot.round() == ["file"]


def test_an_automatic_round_refreshes_only_a_few_counts(bot):
    for _ in range(2):
        bot.round()
        for name in "abcdefg":
            bot.fail(assertion(f"part_{name}"))
    bot.configure(automatic=True, interval="1h")
    bot.heisen.sql("UPDATE issues SET reviewed_at = id")
    daemon = bot.heisen.serve(bot.config)
    wait_for(lambda: len(bot.tracker.seen("PATCH")) >= 5)
    # This waits for the daemon's round to end.
    assert len(daemon.call("POST", "/triage")["posts"]) == 2


def test_a_duplicate_of_a_persons_issue_moves_there(bot):
    bot.tracker.add(body="Mine.")
    bot.fail(assertion("queue"))
    bot.round()
    bot.tracker.originals[2] = 1
    bot.tracker.edit(2, state="closed", state_reason="duplicate")
    assert bot.round() == ["update"] and bot.tracker.issues[1]["body"].startswith("Mine.\n\n<!-- heisen:begin")


def test_merged_clusters_keep_one_issue_until_that_is_undone(bot):
    clusters = []
    for name in ("queue", "stack"):
        clusters.append(bot.fail(assertion(name)))
        bot.round()
    decision = bot.heisen.json("merge", clusters[1], clusters[0])["id"]
    assert bot.round() == ["close", "comment", "update"] and bot.round() == []
    assert bot.tracker.issues[2]["state_reason"] == "duplicate" and "Duplicate of #1" in bot.tracker.comments[2][0]
    bot.heisen.run("undo", decision)
    assert bot.round() == ["reopen", "comment", "update"] and bot.round() == []
    assert bot.tracker.issues[2]["state"] == "open" and bot.clusters() == set(clusters)
    bot.tracker.edit(2, state="closed", state_reason="completed")
    assert bot.round() == [] and bot.clusters() == set(clusters)


def test_link_adopts_an_issue(bot):
    theirs, pull = bot.tracker.add(body="Mine."), bot.tracker.add(pull_request={"url": ""})
    queue = bot.fail(assertion("queue"))
    bot.round()
    for wrong, why in [(pull, "pull request"), (99, "410"), ("https://elsewhere.invalid/a/b/issues/1", "not in the")]:
        assert why in bot.heisen.run("link", queue, wrong, status=1).stderr
    bot.heisen.run("link", queue, "one", status=2)
    bot.heisen.run("link", queue, bot.tracker.issues[theirs]["html_url"])
    bot.heisen.run("link", bot.fail(assertion("stack")), f"#{theirs}")
    assert bot.round() == ["close", "comment", "update"] and bot.clusters() == {queue}
    assert [issue["state"] for issue in bot.tracker.issues.values()] == ["open", "open", "closed"]
    assert bot.tracker.issues[theirs]["body"].startswith("Mine.") and "2 failures" in bot.tracker.issues[theirs]["body"]


def test_only_a_commit_with_the_fix_reopens(bot, plant):
    planted = plant(commits=6, culprit=2)
    bot.configure({"repository": str(planted.path), "branches": ["main", "release/*"], "hunts": {"automatic": False}})

    def commit(subject):
        git(planted.path, "commit", "--allow-empty", "-m", subject)
        return git(planted.path, "rev-parse", "HEAD")

    bot.fail(FAILURE, "--commit", planted.bad, "--branch", "main")
    bot.round()
    bot.tracker.edit(1, state="closed", state_reason="completed")
    bot.round()
    bot.fail(FAILURE, "--commit", planted.bad, "--branch", "main")
    assert bot.round() == []
    fix = commit("The fix")
    bot.round()
    git(planted.path, "checkout", "-b", "release/1", planted.bad)
    bot.fail(FAILURE, "--commit", commit("No fix"), "--branch", "release/1")
    git(planted.path, "checkout", "main")
    for origin in (["--commit", planted.culprit], ["--commit", "main"], ["--commit", "0" * 40], [],
                   ["--commit", fix, "--pull-request"]):
        bot.fail(FAILURE, *origin)
    assert bot.round() == []
    later = commit("Later")
    bot.fail(FAILURE, "--commit", later[:9], "--branch", "main")
    assert bot.round() == ["reopen", "comment", "update"] and bot.round() == []
    assert later[:9] in bot.tracker.comments[1][0] and bot.events()[-2:] == ["came-back", "issue-reopened"]


@pytest.mark.parametrize("closer", ["commit", "pull request", "unknown commit"])
def test_the_fix_is_what_closed_the_issue(bot, plant, closer):
    planted = plant(commits=6, culprit=2)
    bot.configure({"repository": str(planted.path), "branches": ["main"], "hunts": {"automatic": False}})
    bot.fail(FAILURE, "--commit", planted.culprit)
    bot.round()
    fix = {"oid": "f" * 40 if closer == "unknown commit" else planted.commits[3]}
    bot.tracker.closers[1] = {"mergeCommit": fix} if closer == "pull request" else fix
    bot.tracker.edit(1, state="closed", state_reason="completed")
    bot.round()
    bot.fail(FAILURE, "--commit", planted.commits[4])
    assert ("reopen" in bot.round()) == (closer != "unknown commit")
    if closer == "unknown commit":
        assert bot.heisen.sql("SELECT fix_commit FROM issues") == [(None,)]
        bot.heisen.sql("UPDATE issues SET closed_at = closed_at - 3601")
        bot.round()
        assert bot.heisen.sql("SELECT fix_commit FROM issues") == [(planted.bad,)]


def test_a_culprit_passes_the_threshold_and_is_news_once(bot, plant):
    planted = plant(commits=8)
    number = bot.tracker.add()
    bot.configure(planted.project, threshold=3)
    daemon = bot.heisen.serve(bot.config)
    daemon.worker("worker")
    cluster = daemon.report(FAILURE, commit=planted.bad, branch="main")
    daemon.wait_for_hunts(cluster)
    api = Api(daemon)
    (post,) = api.get("/triage")["posts"]
    assert all(part in post["body"] for part in (planted.culprit[:12], "Rates in reruns", "heisen repro --commit"))
    api.call("POST", f"/clusters/{cluster}/issue", issue=number)
    assert [post["action"] for post in api.call("POST", "/triage")["posts"]] == ["update", "comment"]
    assert api.call("POST", "/triage")["posts"] == []
    (comment,) = bot.tracker.comments[number]
    assert "Culprit found" in comment and planted.culprit[:12] in comment


def test_local_hunts_stay_out_of_issues(bot):
    script = bot.heisen.home / "private-script"
    script.write_text(f"echo 'in my private folder'; cat <<'END'\n{FAILURE}\nEND\nexit 1")
    bot.heisen.run("repro", "--runs", 5, "--", "sh", script)
    assert bot.round() == []
    bot.fail(FAILURE)
    assert len(bot.clusters()) == 1 and bot.round() == ["file"]
    assert "private" not in json.dumps(bot.tracker.issues) and "1 failure " in bot.tracker.issues[1]["body"]


def test_the_daemon_stops_without_waiting_for_a_round_by_hand(bot):
    asked, released = threading.Event(), threading.Event()
    bot.tracker.fault("GET", ".*", lambda *_: asked.set() or released.wait())
    daemon = bot.heisen.serve(bot.config)
    daemon.report(FAILURE)
    bot.heisen.start("heisen", "triage", env=daemon.client_env)
    try:
        wait_for(asked.is_set, "a request")
        assert daemon.process.stop() == 0
    finally:
        released.set()


def test_the_daemon_files_by_itself_for_those_who_may(bot):
    bot.configure(automatic=True, interval="50ms")
    daemon = bot.heisen.serve(bot.config)
    daemon.report(FAILURE)
    wait_for(lambda: bot.tracker.issues, "the issue")
    assert daemon.request("POST", "/api/v1/triage", token=bot.heisen.token("read"))[0] == 403
    other = bot.heisen.token("admin", "--project", "other")
    assert daemon.request("POST", "/api/v1/triage", token=other, project="default")[0] == 403
