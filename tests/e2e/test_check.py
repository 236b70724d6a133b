"""heisen check excuses known flakes, and nothing else."""

import time

import pytest
from support.planted import FAILURE, OTHER_FAILURE


def junit(failed, passed=(), failure=FAILURE):
    cases = [f'<testcase name="{name}"><failure><![CDATA[{failure}]]></failure></testcase>' for name in failed]
    return "<testsuite>" + "".join(cases + [f'<testcase name="{name}"/>' for name in passed]) + "</testsuite>"


@pytest.fixture
def daemon(heisen):
    """On main, test_pop has failed in 2 of 40 runs."""
    daemon = heisen.serve()
    for run in range(40):
        report = junit(["test_pop"]) if run in (5, 20) else junit([], ["test_pop"])
        daemon.call("POST", "/reports", report, branch="main", commit=f"{run:040x}", run=run)
    daemon.client_env["HEISEN_TOKEN"] = heisen.token("report")
    return daemon


def check(heisen, daemon, text, *options, status, target="main"):
    answer = heisen.json("check", "--target", target, "--run", "this", *options, "-", input=text, env=daemon.client_env,
                         status=status)
    return " ".join(failure["reason"] for failure in answer["failures"])


def test_a_known_flake_passes_and_nothing_is_stored(heisen, daemon):
    assert "2 times" in check(heisen, daemon, junit(["test_pop"], ["test_push"]), "--failed", status=0)
    assert heisen.sql("SELECT count(*) FROM reports") == [(40,)]


@pytest.mark.parametrize("text, options, reason", [
    (junit(["test_pop"], failure=OTHER_FAILURE), {}, "never been seen"),
    (junit(["test_pop"]), {"target": "release"}, "no other commit on the target branch"),
    (junit(["test_pop"] * 5), {}, "failed 5 of 5 times here, against 2 of 40"),
    (junit([f"test_{n}" for n in range(9)]), {}, "failed 9 tests here"),
], ids=["unseen", "other branch", "rate", "breadth"])
def test_a_regression_is_not_excused(heisen, daemon, text, options, reason):
    assert reason in check(heisen, daemon, text, status=1, **options)


@pytest.mark.parametrize("origin", [{"pull_request": 1, "run": 1}, {"run": "this"}, {"ran_at": 1_000_000_000}])
def test_pull_requests_the_job_itself_and_the_distant_past_vouch_for_nothing(heisen, daemon, origin):
    daemon.report(OTHER_FAILURE, branch="main", **origin)
    assert "no other commit" in check(heisen, daemon, OTHER_FAILURE, status=1)


def test_a_flake_that_turned_into_a_breakage_is_new(heisen, daemon):
    for run in range(3):
        daemon.report(junit(["test_pop"]), branch="main", run=50 + run)
    assert "fails every time" in check(heisen, daemon, junit(["test_pop"]), status=1)


def test_old_runs_that_arrive_late_do_not_hide_a_breakage(heisen, daemon):
    for run in range(3):
        daemon.report(junit(["test_pop"]), branch="main", run=50 + run)
    daemon.call("POST", "/reports", junit([], ["test_pop"]), branch="main", run=60, ran_at=int(time.time()) - 86400)
    assert "fails every time" in check(heisen, daemon, junit(["test_pop"]), status=1)


def test_a_high_rate_on_one_platform_excuses_no_other(heisen, daemon):
    for run in range(30):
        daemon.report(junit(["test_pop"]), branch="main", run=f"arm {run}", arch="arm")
    assert "against 2 of 40" in check(heisen, daemon, junit(["test_pop"] * 5), "--arch", "arm64", status=1)


def test_a_closed_issue_excuses_nothing(heisen, daemon):
    heisen.sql("INSERT INTO issues (cluster_id, tracker, origin, state, number)"
               " SELECT id, 't', 'filed', 'fixed', 1 FROM clusters")
    assert "closed" in check(heisen, daemon, junit(["test_pop"]), status=1)


def test_a_weak_signature_needs_the_same_test_and_platform(heisen, daemon):
    crash = "F libc    : Fatal signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr 0xe9eb in tid 12 (app), pid 11 (app)"
    daemon.report(junit(["test_a"], failure=crash), branch="main", arch="arm")
    check(heisen, daemon, junit(["test_a"], failure=crash), "--arch", "arm", status=0)
    assert "says little" in check(heisen, daemon, junit(["test_b"], failure=crash), "--arch", "arm", status=1)
    assert "says little" in check(heisen, daemon, junit(["test_a"], failure=crash), "--arch", "arm64", status=1)


def test_a_failed_job_that_nothing_explains_fails(heisen, daemon):
    check(heisen, daemon, "all is well\n", status=0)
    check(heisen, daemon, "all is well\n", "--failed", status=1)
    check(heisen, daemon, "<testsuite><testcase", status=1)


def test_the_summary_keeps_log_text_as_text(heisen, daemon):
    summary = heisen.home / "summary.md"
    summary.write_text("Earlier step\n")
    heisen.run("check", "-", input=junit(["@owner `x` | y"], failure=OTHER_FAILURE), status=1,
               env=daemon.client_env | {"GITHUB_STEP_SUMMARY": str(summary)})
    assert summary.read_text().startswith("Earlier step\n") and "`` @owner `x` | y ``" in summary.read_text()
