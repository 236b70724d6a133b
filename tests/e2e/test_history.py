"""Counts, rates, filters and search, against reports whose truth is known."""

import itertools
import random
import time
from collections import Counter
from xml.sax.saxutils import escape, quoteattr

import pytest
from support.openapi import Api
from support.planted import FAILURE, OTHER_FAILURE

DAY = 86400
STATES = ["seen", "reproduced", "blamed", "hunting", "fixed", "muted"]
RUNS = itertools.count()


def assertion(name):
    return f"suite: src/{name}.c:41: {name}: Assertion `{name}_is_sound' failed."


def days_ago(days):
    return int(time.time()) - days * DAY


def date(seconds):
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


@pytest.fixture
def api(heisen):
    return Api(heisen.serve())


def report(api, body, **origin):
    """The clusters of a log, or of {test: what it printed as it failed, or None}."""
    if isinstance(body, dict):
        cases = [f"<testcase name={quoteattr(name)}>{f'<failure>{escape(text)}</failure>' if text else ''}</testcase>"
                 for name, text in body.items()]
        body = f'<?xml version="1.0"?><testsuite>{"".join(cases)}</testsuite>'
    return [failure["cluster"] for failure in api.call("POST", "/reports", body, run=next(RUNS), **origin)["failures"]]


def listed(api, **query):
    return [cluster["id"] for cluster in api.pages("/clusters", "clusters", **query)]


def counts(rows, *keys):
    return {tuple(row[key] for key in keys): (row["hits"], row["passes"]) for row in rows}


def test_rates_agree_with_the_reports_and_keep_platforms_apart(api):
    rng, runs = random.Random(7), []
    for _ in range(120):
        run = dict(platform=rng.choice(["linux-arm", "linux-x86-64"]), ran_at=days_ago(rng.randrange(5)),
                   commit=rng.choice("abc") * 40, pull_request=rng.random() < 0.2)
        text = rng.choice([None, None, None, FAILURE, FAILURE, OTHER_FAILURE])
        found = report(api, {"pop": text, "push": None}, **run)
        runs.append(run | {"text": text, "day": date(run["ran_at"]), "found": found})
    (cluster,) = next(run["found"] for run in runs if run["text"] == FAILURE)

    def expected(hits, *keys):
        groups = {}
        for run in runs:
            if not run["pull_request"]:
                groups.setdefault(tuple(run[key] for key in keys), []).append(run["text"])
        return {key: (sum(text in hits for text in texts), texts.count(None)) for key, texts in groups.items()}

    history = api.get(f"/clusters/{cluster}/history")
    for shown, hits in (history["ci"], [FAILURE]), (api.get("/tests/history", name="pop"), [FAILURE, OTHER_FAILURE]):
        assert counts(shown["platforms"], "platform") == expected(hits, "platform")
        assert counts(shown["days"], "day", "platform") == expected(hits, "day", "platform")
        assert counts(shown["commits"], "commit", "platform") == expected(hits, "commit", "platform")
    by_day = Counter(run["day"] for run in runs if run["text"] == FAILURE)
    assert {row["day"]: row["failures"] for row in history["days"]} == by_day

    shown = api.get(f"/clusters/{cluster}")
    rate = shown["ci_rate"]
    assert rate == history["ci"]["platforms"][0]
    assert rate["interval"][0] < rate["rate"] < rate["interval"][1]
    assert rate["rate"] == pytest.approx(rate["hits"] / (rate["hits"] + rate["passes"]))
    assert [count for count in shown["trend"] if count] == [count for _, count in sorted(by_day.items())]
    assert len(api.pages(f"/clusters/{cluster}/failures", "failures", limit=7)) == shown["failures"] == by_day.total()


def test_failures_without_known_passes_have_no_rate(api):
    (cluster,) = report(api, FAILURE, test="pop")
    assert api.get(f"/clusters/{cluster}")["ci_rate"] == dict(platform=None, hits=1, passes=0, rate=None, interval=None)
    assert [result["cluster"] for result in api.get("/tests/history", name="pop")["results"]] == [cluster]


def test_recent_failures_outrank_more_old_ones(api):
    (old,), *_ = [report(api, FAILURE, ran_at=days_ago(21)) for _ in range(4)]
    (new,) = report(api, OTHER_FAILURE)
    assert listed(api) == listed(api, sort="last_seen") == [new, old]
    assert listed(api, sort="failures") == [old, new]
    assert api.get(f"/clusters/{old}")["impact"] == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize("sort", ["impact", "failures", "last_seen", "first_seen", "id"])
def test_pages_hold_each_cluster_once(api, sort):
    clusters = report(api, {f"t{n}": assertion(f"f{chr(97 + n % 17)}") for n in range(25)})
    assert sorted(listed(api, sort=sort, limit=4)) == sorted(set(clusters))
    first = api.get("/clusters", sort=sort, limit=4)
    assert first["total"] == api.get("/clusters", sort=sort, limit=4, cursor=first["next"])["total"] == 17


def test_filters(api):
    (one,) = report(api, {"Queue.Pops": FAILURE}, arch="aarch64", branch="main", ran_at=days_ago(10))
    (two,) = report(api, {"Socket.Accepts": OTHER_FAILURE}, arch="x64", branch="release", project="other")
    api.call("POST", f"/clusters/{two}/mute")
    for query, found in [({"arch": "arm64"}, [one]), ({"arch": "amd64"}, [two]), ({"branch": "main"}, [one]),
                         ({"test": "socket"}, [two]), ({"since": "2d"}, [two]), ({"project": "other"}, [two]),
                         ({"since": date(days_ago(11))}, [two, one]), ({"state": "muted"}, [two]),
                         ({"state": "open"}, [one]), ({"state": "seen,muted"}, [two, one]), ({"state": "blamed"}, []),
                         ({"arch": "arm64", "branch": "release"}, [])]:
        assert listed(api, **query) == found, query
    for name in "arch", "since", "state", "sort", "limit", "cursor":
        assert api.get("/clusters", status=400, **{name: "nonsense"})["error"]["message"].startswith(name)


def test_a_cluster_has_the_first_state_that_holds(heisen, plant):
    planted = plant(commits=6)
    api = Api(heisen.serve({"projects": {"default": planted.project}}))
    (cluster,) = report(api, FAILURE, commit=planted.bad, backfill=True)

    def check(state):
        assert api.get(f"/clusters/{cluster}")["state"] == state
        assert heisen.sql("SELECT state FROM cluster_overview") == [(state,)]
        assert [name for name in STATES if listed(api, state=name)] == [state]
        assert bool(listed(api, state="open")) == (state not in ("fixed", "muted"))

    check("seen")
    api.call("POST", f"/clusters/{cluster}/hunts", goal="reproduce")
    check("hunting")
    api.daemon.worker("one")
    api.daemon.wait_for_hunts(cluster)
    check("reproduced")
    heisen.sql("INSERT INTO issues (cluster_id, tracker, origin, state, number) VALUES (?, '', 'linked', 'fixed', 1)",
               cluster)
    check("fixed")
    api.call("POST", f"/clusters/{cluster}/mute")
    check("muted")


def test_the_rate_is_of_the_test_that_fails_most_often(api):
    for test, leader in ("pop", "pop"), ("push", None), ("push", "push"), ("peek", "push"):
        (cluster,) = report(api, {test: FAILURE})
        assert leader in (None, api.get(f"/clusters/{cluster}")["test"])
    assert api.get(f"/clusters/{cluster}/history", test="peek")["ci"]["platforms"][0]["hits"] == 1


def test_search_takes_words_as_text(api):
    (one,) = report(api, {"Queue.Pops": FAILURE})
    (two,) = report(api, {"Socket.Accepts": OTHER_FAILURE})
    report(api, {"Later.Victim": OTHER_FAILURE})
    for words, found in [("q->size", [one]), ("QUEUE_POP  assertion", [one]), ("cklo", [two]), ("victim", [two]),
                         ("accepts backlog", [two]), (one[:6], [one]), ("queue OR socket", []), ("NOT", []), ("%", []),
                         ('"', []), ("*", []), ("text:queue", []), ("NEAR(a b)", []), ("'; --", [])]:
        assert listed(api, q=words) == found, words
    (test,) = api.get("/tests", q="pops que")["tests"]
    assert (test["name"], test["failures"]) == ("Queue.Pops", 1)


def test_a_log_finds_its_cluster_and_is_not_stored(api):
    (cluster,) = report(api, FAILURE)
    before = api.get("/projects")
    for log, found in (FAILURE.replace(":41:", ":48:"), [cluster]), (OTHER_FAILURE, []):
        (failure,) = api.call("POST", "/search", log)["failures"]
        assert [match["id"] for match in failure["clusters"]] == found
    assert api.get("/projects") == before


def test_counts_follow_a_merge_and_outlive_their_failures(api, heisen):
    (one,) = report(api, {"pop": FAILURE}, arch="arm", branch="main")
    (two,) = report(api, {"pop": OTHER_FAILURE}, arch="arm", branch="release")
    report(api, {"pop": None}, arch="arm")
    api.call("POST", f"/clusters/{two}/merge", into=one)
    for table in "failures", "result_blocks", "reports":
        heisen.sql(f"DELETE FROM {table}")

    shown = api.get(f"/clusters/{two}")
    assert (shown["id"], shown["aliases"], sum(shown["trend"])) == (one, [two], 2)
    assert counts([shown["ci_rate"]], "platform") == {("linux-arm",): (2, 1)}
    assert shown["arches"] == [{"arch": "arm", "failures": 2, "rerun_failures": 0}]
    assert shown["scenarios"] == [{"arch": "arm", "stress": [], "failures": 2}]
    assert listed(api, branch="release") == [one]


def test_a_run_that_shows_two_merged_signatures_is_one_hit(api):
    cases = ['<testcase name="pop"><failure message="OSError: busy"/></testcase>',
             '<testcase name="pop"><error message="failed on teardown with KeyError"/></testcase>']
    one, two = report(api, f"<testsuite>{''.join(cases)}</testsuite>", commit="a" * 40)
    report(api, {"pop": None}, commit="a" * 40)
    api.call("POST", f"/clusters/{two}/merge", into=one)
    rates = api.get(f"/clusters/{one}/history")["ci"]
    assert [counts(rates[kind]) for kind in ("platforms", "days", "commits")] == [{(): (1, 1)}] * 3


def test_a_follower_of_events_misses_none(api):
    cursor, seen, made = "", [], []
    for batch in ["a", "b", "c"], [], ["d"]:
        made += report(api, {name: assertion(f"f{name}") for name in batch} | {"fine": None})
        for _ in range(2):
            page = api.get("/events", cursor=cursor, limit=2)
            cursor, seen = page["cursor"], seen + [event["cluster"] for event in page["events"]]
    assert seen == made


def test_a_token_for_one_project_learns_nothing_of_another(api, heisen):
    (theirs,) = report(api, {"pop": FAILURE}, project="theirs")
    token = heisen.token("read", "--project", "ours")
    for name in "projects", "clusters", "tests", "hunts", "events":
        assert api.get(f"/{name}", token=token)[name] == []
    for path in f"/clusters/{theirs}/history", f"/clusters/{theirs}/failures", "/failures/1":
        api.get(path, token=token, status=404)
    api.get("/tests/history", name="pop", token=token, status=404)
    assert api.call("POST", "/search", FAILURE, token=token)["failures"][0]["clusters"] == []
    assert b"theirs" not in api.daemon.request("GET", "/metrics", token=token)[1]


def test_a_hunt_shows_in_the_history(heisen, plant):
    planted = plant(commits=8)
    api = Api(heisen.serve({"projects": {"default": planted.project}}))
    api.daemon.worker("one")
    (cluster,) = report(api, FAILURE, commit=planted.bad, branch="main")
    api.daemon.wait_for_hunts(cluster)

    (summary,) = api.get("/clusters", state="blamed")["clusters"]
    assert (summary["culprit"]["commit"], summary["rerun_rate"]["rate"]) == (planted.culprit, 0.5)
    assert api.get(f"/clusters/{cluster}")["culprit"]["subject"] == f"Change {planted.culprit_index}"
    (hunt,) = api.get("/hunts", cluster=cluster[:5], state="finished")["hunts"]
    observations = api.pages(f"/hunts/{hunt['id']}/observations", "observations", limit=3)
    assert sum(observation["runs"] for observation in observations) == api.get(f"/hunts/{hunt['id']}")["runs"]
    reruns = api.get(f"/clusters/{cluster}/history")["reruns"]
    assert {row["commit"] for row in reruns["commits"] if row["hits"]} <= set(planted.commits[planted.culprit_index:])
    assert [(row["commit"], row["rate"], row["unbiased"]) for row in reruns["scenarios"]] == [(planted.bad, 0.5, True)]
    api.get(f"/hunts/{hunt['id']}/observations", token=heisen.token("read", "--project", "other"), status=404)


def test_hunts_are_no_sightings_and_undo_no_fix(heisen, plant):
    planted = plant(commits=6)
    api = Api(heisen.serve({"projects": {"default": planted.project}}))
    api.daemon.worker("one")
    seen_at = days_ago(10)
    (cluster,) = report(api, FAILURE, commit=planted.bad, backfill=True, ran_at=seen_at)

    def hunt():
        api.call("POST", f"/clusters/{cluster}/hunts", goal="reproduce")
        api.daemon.wait_for_hunts(cluster)
        return api.get(f"/clusters/{cluster}")

    shown = hunt()
    assert shown["rerun_failures"] and shown["last_seen"] == seen_at and not listed(api, since="1d")
    heisen.sql("UPDATE hunts SET verdict = 'fixed', ended_at = ?", days_ago(1))
    assert hunt()["state"] == "fixed"
    heisen.sql("UPDATE hunts SET verdict = 'not-fixed' WHERE id = 2")
    assert listed(api, state="reproduced") == [cluster]


def test_a_cluster_that_only_hunts_have_met_was_last_seen_by_one(heisen):
    repro = ["repro", "--runs", 2, "--", "sh", "-c", 'echo "$0"; exit 1', FAILURE]
    heisen.run(*repro)
    heisen.sql("UPDATE signatures SET first_seen = 1, last_hunted = 1")
    heisen.run(*repro)
    (cluster,) = heisen.json("list", "--since", "1d")["clusters"]
    assert cluster["first_seen"] == 1 and cluster["last_seen"] > days_ago(1)


def test_a_night_is_a_sighting_but_does_not_displace_a_hunts_rate(heisen, plant):
    planted = plant(commits=6)
    project = planted.project | {"nightly": {"runs": 2}, "hunts": {"automatic": False}}
    api = Api(heisen.serve({"projects": {"default": project}}))
    api.daemon.worker("one")
    (cluster,) = report(api, FAILURE, commit=planted.bad, backfill=True, ran_at=days_ago(10))
    hunt = api.call("POST", f"/clusters/{cluster}/hunts", goal="reproduce")["id"]
    api.daemon.wait_for_hunts(cluster)
    heisen.run("nightly", env=api.daemon.client_env)
    assert listed(api, since="1d") == [cluster]
    (rate,) = api.get(f"/clusters/{cluster}/history")["reruns"]["scenarios"]
    assert rate["hunt"] == hunt
    assert [row["runs"] for row in api.get(f"/clusters/{cluster}")["rates"]] == [rate["runs"]]
    for options, count in ([], 1), (["--nightly"], 2):
        assert len(heisen.json("hunts", *options)["hunts"]) == count


def test_a_scenario_less_its_settings_is_neither_that_scenario_nor_a_second_plain_rate(heisen):
    heisen.run("repro", "--runs", 4, "--", "sh", "-c", 'echo "$0"; exit 1', FAILURE)
    heisen.sql("""INSERT INTO observations (hunt_id, job_id, commands, commit_id, platform, emulated, worker, host,
            concurrency, phase, scenario, stress, probe, status, runs, passes, run_seconds, setup_seconds, built)
        SELECT hunt_id, 1000, commands, commit_id, platform, emulated, worker, host, 1, phase, 'rough', stress,
            json_set(probe, '$.variant.scenario', 'rough', '$.variant.dropped', 1), status, 9, 9, 1, 0, 0
        FROM observations WHERE phase = 'measure' LIMIT 1""")
    (cluster,) = heisen.json("list")["clusters"]
    assert [rate["runs"] for rate in heisen.json("show", cluster["id"])["rates"]] == [9]
    assert [rate["scenario"] for rate in heisen.json("history", cluster["id"])["reruns"]["scenarios"]] == [None]


def test_results_are_in_order_of_time_whatever_their_arrival(api):
    times = [days_ago(days) for days in (2, 1, 3)]
    for ran_at in times:
        report(api, {"pop": None}, ran_at=ran_at)
    assert [result["created_at"] for result in api.get("/tests/history", name="pop")["results"]] == sorted(times)[::-1]


def test_the_latest_failure_is_the_last_to_happen_and_not_the_last_to_arrive(api):
    now = days_ago(0)
    for job, age in ("second", 1), ("newest", 0), ("third", 1), ("oldest", 2):
        (cluster,) = report(api, FAILURE, job=job, ran_at=now - age * DAY, backfill="true")
    failures = list(api.pages(f"/clusters/{cluster}/failures", "failures", limit=1))
    assert [failure["job"] for failure in failures] == ["newest", "third", "second", "oldest"]
    assert api.get(f"/clusters/{cluster}")["evidence"] == api.get(f"/failures/{failures[0]['id']}") == failures[0]


def test_a_long_backfill_does_not_hide_the_latest_results(api):
    now = days_ago(0)
    for age in range(1001):
        api.daemon.call("POST", "/reports", "1..1\nok 1 pop\n", commit=f"{age:040x}", ran_at=now - age)
    history = api.get("/tests/history", name="pop")
    assert history["results"][0]["commit"] == history["commits"][-1]["commit"] == "0" * 40


def test_evidence_has_only_what_the_test_printed(api, heisen):
    for _ in range(3):
        (cluster,) = report(api, {"pop": "the queue is wrong"})
    assert api.get(f"/clusters/{cluster}")["evidence"]["excerpt"] == "the queue is wrong"
    (post,) = api.get("/triage")["posts"]
    explained = heisen.run("explain", "--failed", "-", input="the queue is wrong\n").stdout
    assert all("the queue is wrong" in text and "the run failed" not in text for text in (post["body"], explained))
