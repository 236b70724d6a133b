"""A quarantine excuses what had been seen, says so, and ends."""

import pytest
from support.openapi import Api
from support.planted import FAILURE, OTHER_FAILURE
from support.programs import wait_for


def junit(failed, passed=(), failure=FAILURE):
    cases = [f'<testcase name="{name}"><failure><![CDATA[{failure}]]></failure></testcase>' for name in failed]
    return "<testsuite>" + "".join(cases + [f'<testcase name="{name}"/>' for name in passed]) + "</testsuite>"


def go_test(*subtests):
    lines = [f"    --- FAIL: TestPop/{name} (0.00s)\n        pop_test.go:9: it is empty\n" for name in subtests]
    return f"--- FAIL: TestPop (0.00s)\n{''.join(lines)}FAIL\nFAIL\texample.org/queue\t0.1s\n"


def check(heisen, text, *options, status):
    return heisen.run("check", "--target", "main", *options, "-", input=text, status=status).stdout


@pytest.fixture
def cluster(heisen):
    """Only a pull request has shown it, so it is not known."""
    return heisen.ingest(junit(["test_pop"]), "--pull-request", "--run", 1)


@pytest.mark.parametrize("of_test", [False, True])
def test_it_excuses_only_what_had_been_seen(heisen, cluster, of_test):
    subject = ["--test", "test_pop"] if of_test else [cluster]
    check(heisen, junit(["test_pop"]), status=1)
    heisen.run("quarantine", *subject, "--reason", "ask @everyone, password=hunter2hunter2")
    said = check(heisen, junit(["test_pop"] * 5), "--summary", "summary.md", status=0)
    assert "quarantined until" in said and "0 new failures, 1 known (1 by quarantine)" in said
    summary = (heisen.home / "summary.md").read_text()
    assert "**Quarantined**" in summary and "hunter2" not in summary + said
    assert "@everyone" not in "".join(summary.split("`")[::2])
    assert heisen.run("quarantine", "--export").stdout == "test_pop\n"
    assert heisen.json("history", "test_pop")["quarantine"]["cluster"] == (None if of_test else cluster)
    assert bool(heisen.json("show", cluster)["quarantine"]) != of_test

    # A pull request's own upload must not widen it.
    for text in junit(["test_pop"], failure=OTHER_FAILURE), junit([f"test_{n}" for n in range(9)] + ["test_pop"]):
        heisen.run("ingest", "--pull-request", "-", input=text)
        assert "this is not the failure that was quarantined" in check(heisen, text, status=1)

    heisen.run("quarantine", "--off", *subject)
    check(heisen, junit(["test_pop"]), status=1)
    assert heisen.json("quarantine")["quarantines"] == []


def test_a_new_subtest_is_not_excused(heisen):
    heisen.run("quarantine", heisen.ingest(go_test("one"), "--pull-request"), "--reason", "flaky")
    check(heisen, go_test("one"), status=0)
    check(heisen, go_test("one", "two"), status=1)


def test_it_follows_a_merge_and_runs_out(heisen, cluster):
    api = Api(heisen.serve())
    for _ in range(2):
        begun = api.call("POST", "/quarantines", cluster=cluster, reason="flaky", **{"for": "1d"})
    assert api.get("/quarantines")["quarantines"] == [begun]
    assert api.get("/quarantines/tests", token=heisen.token("report")) == {"tests": ["test_pop"]}
    other = heisen.ingest(OTHER_FAILURE)
    heisen.run("merge", cluster, other)
    assert api.get(f"/clusters/{other}")["quarantine"]["id"] == begun["id"]
    heisen.sql("UPDATE quarantines SET expires_at = expires_at - 86400")
    check(heisen, junit(["test_pop"]), status=1)
    assert wait_for(lambda: heisen.sql("SELECT detail ->> 'note' FROM events WHERE kind = 'quarantine-ended'")) == [
        ("its time is up",)]


def test_bad_orders_are_refused(heisen, cluster):
    heisen.run("ingest", "-", input=junit([], ["test_push"]))
    for words, complaint in [([cluster], "--reason"), ([cluster, "--reason", " "], "expected text"),
                             ([cluster, "--reason", "x", "--for", "91d"], "90 days"),
                             ([cluster, "--test", "test_pop", "--reason", "x"], "either"),
                             (["--test", "test_push", "--reason", "x"], "never failed"),
                             (["--test", "test_none", "--reason", "x"], "no test"), (["--off", cluster], "no quar")]:
        done = heisen.run("quarantine", *words, status=None)
        assert done.returncode and complaint in done.stderr


def test_a_policy_takes_a_flake_once_and_never_a_breakage(heisen):
    for run in range(8):
        flaky = junit(["test_pop"]) if run in (1, 4, 7) else junit([], ["test_pop"])
        broken = junit(["test_accept"], failure=OTHER_FAILURE) if run > 3 else junit([], ["test_accept"])
        for job, text in ("broken", broken), ("flaky", flaky):
            heisen.run("ingest", "--branch", "main", "--job", job, "--run", run, "-", input=text)
    daemon = heisen.serve({"projects": {"default": {"quarantine": {"threshold": 3}}}})
    (taken,) = wait_for(lambda: daemon.call("GET", "/quarantines")["quarantines"])
    assert (taken["test"], taken["by"]) == ("test_pop", "policy")

    daemon.call("DELETE", "/quarantines", cluster=taken["cluster"])
    daemon.report(junit(["test_pop"]), branch="main", job="flaky", run=8)
    for run in range(5):
        text = junit([], ["test_peek"]) if run % 2 else junit(["test_peek"], failure=FAILURE.replace("size", "top"))
        daemon.call("POST", "/reports", text, branch="main", job="third", run=run)
    assert [row["test"] for row in wait_for(lambda: daemon.call("GET", "/quarantines")["quarantines"])] == ["test_peek"]


def test_it_covers_both_wordings_of_one_failure(heisen):
    log = "FAILED tests/test_queue.py::test_pop - TimeoutError: waited too long\n1 failed in 0.1s\n"
    results = ('<testsuite><testcase classname="tests.test_queue" name="test_pop">'
               '<failure message="the queue stayed empty"/></testcase></testsuite>')
    job = ["--pull-request", "--run", 1, "--job", "unit"]
    clusters = {heisen.ingest(text, *job) for text in (results, log)}
    ((kept,),) = heisen.sql("SELECT cluster_id FROM signatures WHERE failures")
    assert len(clusters) == 2
    heisen.run("quarantine", kept, "--reason", "flaky")
    for text in results, log:
        assert "quarantined until" in check(heisen, text, status=0)
