"""Costs and filtered lists, against counts made here from a seeded history."""

import random
import time
from collections import Counter

import pytest
from support.ci_results import days_ago, failure_in, results
from support.openapi import Api

WORDS = ["queue", "socket", "timer", "cache"]
RULE = r"""rules:
  - {{name: invariant, triggers: BROKEN, start: 'BROKEN in (?<file>\S+): (?<expression>.+)', key: [{key}]}}
"""


@pytest.fixture
def api(heisen):
    return Api(heisen.serve())


def send(api, failing, retried=(), **origin):
    """Each test fails in its own way. Gives their clusters."""
    text = results({word: failure_in(word) for word in failing}, set(WORDS) - {*failing, *retried},
                   {word: failure_in(word) for word in retried})
    failures = api.daemon.call("POST", "/reports", text, **origin)["failures"]
    return {failure["test"]: failure["cluster"] for failure in failures}


def costs(entry):
    return entry["jobs"], entry["pull_requests"], entry["retries"]


def test_costs_are_those_of_the_jobs_in_any_order_of_arrival_and_after_a_merge(api):
    rng, jobs, clusters = random.Random(1), [], {}
    for run in range(40):
        age, pull = rng.choice([2, 9, 20, 40, 50]), rng.choice([None, "one", "two", "three"])
        attempts = rng.choice([1, 1, 2])
        for attempt in range(1, attempts + 1):
            failing = rng.sample(WORDS, rng.choice([0, 1, 1, 2]))
            retried = [word for word in WORDS if word not in failing and rng.random() < 0.1]
            jobs.append(dict(run=run, attempt=attempt, age=age, pull=pull, failing=failing, retried=retried,
                             again=attempt < attempts))
    files = [(job, part) for job in jobs for part in (0, 1)]
    rng.shuffle(files)
    now = days_ago(0)
    for job, part in files:
        text = results({word: failure_in(word) for word in job["failing"] if WORDS.index(word) % 2 == part}, ["other"],
                       {word: failure_in(word) for word in job["retried"] if WORDS.index(word) % 2 == part})
        reply = api.daemon.call("POST", "/reports", text, run=job["run"], attempt=job["attempt"], job="unit", file=part,
                                branch=job["pull"] or "main", pull_request=bool(job["pull"]),
                                ran_at=now - 86400 * job["age"])
        clusters |= {failure["test"]: failure["cluster"] for failure in reply["failures"]}

    def expected(words, recent):
        own = [job for job in jobs if (job["age"] < 30) == recent]
        failed = [job for job in own if words & {*job["failing"]}]
        return (len(failed), len({job["pull"] for job in failed} - {None}),
                sum(bool(words & {*job["retried"]} or job["again"] and job in failed) for job in own))

    def check(groups):
        cost = api.get("/cost")
        shown = {entry["id"]: entry for entry in cost["clusters"]} | {"all": cost["total"]}
        wanted = {clusters[group[0]]: set(group) for group in groups} | {"all": set(WORDS)}
        assert {key: (costs(entry), costs(entry["before"]), sum(entry["trend"])) for key, entry in shown.items()} == {
            key: (expected(words, True), expected(words, False), expected(words, True)[0])
            for key, words in wanted.items()}
        for sort in "jobs", "pull_requests", "retries":
            ranked = [entry[sort] for entry in api.get("/cost", sort=sort)["clusters"]]
            assert ranked == sorted(ranked, reverse=True) and ranked[0] > 0

    check([[word] for word in WORDS])
    api.call("POST", f"/clusters/{clusters['socket']}/merge", into=clusters["queue"])
    check([["queue", "socket"], ["timer"], ["cache"]])


def test_cost_leaves_out_a_pull_requests_own_failure_and_says_whether_it_is_getting_better(api, heisen):
    for run in range(3):
        send(api, ["timer"], run=run, branch="topic", pull_request=True)
    assert costs(api.get("/cost")["total"]) == (0, 0, 0)
    assert "no earlier days" in heisen.run("cost").stdout

    for run in range(12):
        fading = send(api, ["queue"], run=10 + run, ran_at=days_ago(59 - run))["queue"]
    send(api, ["queue"], run=30)
    text = heisen.run("cost").stdout
    assert "It is getting better" in text and fading in text and "timer" not in text

    for run in range(10):
        over = send(api, ["cache"], run=40 + run, ran_at=days_ago(20))["cache"]
        rising = send(api, ["socket"], run=50 + run, ran_at=days_ago(2))["socket"]
    assert {entry["id"]: entry["change"] for entry in api.get("/cost")["clusters"]} == {
        fading: "better", over: "unclear", rising: "worse"}
    assert "sort: expected" in heisen.run("cost", "--sort", "size", status=2).stderr


def test_a_job_costs_once_whatever_tells_of_it_and_its_cost_follows_new_rules(heisen):
    def keyed(key):
        (heisen.home / "rules.yaml").write_text(RULE.format(key=key))
        heisen.run("recluster")

    def jobs():
        cost = heisen.json("cost")
        return cost["total"]["jobs"], [entry["jobs"] for entry in cost["clusters"]]

    (heisen.home / "heisen.yaml").write_text("signature_rules: rules.yaml\n")
    heisen.env["HEISEN_CONFIG"] = str(heisen.home / "heisen.yaml")
    keyed("expression")
    for run, file in enumerate(["till.c", "till.c", "safe.c"]):
        for text in f"BROKEN in {file}: coins > 0\n", results({"pay": f"BROKEN in {file}: coins > 0"}):
            heisen.ingest(text, "--run", run, "--branch", "main")
    for key, counts in [("expression", [3]), ("expression, file", [2, 1]), ("expression", [3])]:
        keyed(key)
        assert jobs() == (3, counts)
        assert [cluster["failures"] for cluster in heisen.json("list", "--branch", "main")["clusters"]] == counts


def test_counts_rates_and_rank_follow_the_filters(api, heisen):
    rng, runs, clusters, now = random.Random(2), [], {}, int(time.time())
    for run in range(60):
        arch, branch, age = rng.choice(["arm64", "x86-64"]), rng.choice(["main", "next"]), rng.choice([1, 4, 12, 20])
        failing = [word for word in WORDS if rng.random() < (0.7 if (word == "queue") == (arch == "arm64") else 0.1)]
        clusters |= send(api, failing, run=run, platform=f"linux-{arch}", branch=branch, ran_at=now - 86400 * age)
        runs.append(({"arch": arch, "branch": branch, "since": "7d" if age < 7 else None}, failing))
    assert sorted(api.get("/branches")["branches"]) == ["main", "next"]

    for query in [{"arch": "arm64"}, {"branch": "next"}, {"since": "7d"}, {"arch": "x86-64", "branch": "main"},
                  {"arch": "arm64", "branch": "next", "since": "7d"}]:
        own = [(place, failing) for place, failing in runs if query.items() <= place.items()]
        counts = Counter(clusters[word] for _, failing in own for word in failing)
        for sort in "failures", "impact", "last_seen":
            listed = api.pages("/clusters", "clusters", sort=sort, limit=2, **query)
            assert {entry["id"]: (entry["failures"], sum(entry["trend"])) for entry in listed} == {
                cluster: (count, count) for cluster, count in counts.items()}
            ranked = [round(entry[sort], 6) for entry in listed]
            assert ranked == sorted(ranked, reverse=True)
        for entry in listed:
            rate = entry["ci_rate"]
            there = [entry["test"] in failing for place, failing in own if rate["platform"] == f"linux-{place['arch']}"]
            assert (rate["hits"], rate["passes"]) == (sum(there), there.count(False))
    assert heisen.json("list", "--arch", "arm64")["clusters"][0]["id"] == clusters["queue"]


def test_tests_are_ranked_by_failures_or_by_their_worst_platform(api):
    for run in range(4):
        send(api, ["queue"] * (run > 0) + ["socket"] * (run > 2), run=run, platform="linux-x86-64")
    for run in range(2):
        send(api, ["timer"], run=run, platform="linux-arm")
    send(api, ["socket"], run=9, ran_at=days_ago(40), branch="topic", pull_request=True)

    def ranked(sort):
        return [(test["name"], test["recent_failures"], test["ci_rate"]["hits"], test["ci_rate"]["passes"])
                for test in api.pages("/tests", "tests", sort=sort, limit=3)][:3]

    assert ranked("failures") == [("queue", 3, 3, 1), ("timer", 2, 2, 0), ("socket", 1, 1, 3)]
    assert [name for name, *_ in ranked("rate")] == ["timer", "queue", "socket"]
    assert api.get("/tests/history", name="socket")["first_failure"]["branch"] == "topic"
    assert api.get("/tests/history", name="cache")["first_failure"] is None
