"""heisen check excuses known flakes, and nothing else."""

import json
import time

import pytest
from support.planted import FAILURE, OTHER_FAILURE, Planted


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


def go_log(package, test="TestOpen"):
    return f"--- FAIL: {test} (0.10s)\n    open_test.go:50: bad header\nFAIL\nFAIL\texample.org/{package}\t0.2s\n"


GO_PASS = "ok  \texample.org/till\t0.2s\n"


def upload(heisen, *logs, branch="main", first=0):
    for run, log in enumerate(logs, first):
        heisen.run("ingest", "--branch", branch, "--job", "test", "--run", f"{branch} {run}", "-", input=log)


def status_of(heisen, log, *options, env=None):
    return heisen.run("check", "--failed", *options, "-", input=log, env=env, status=None).returncode


def github(event, ref, **more):
    return {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": event, "GITHUB_REF": ref,
            "GITHUB_REF_NAME": ref.split("/", 2)[2]} | more


@pytest.mark.parametrize("env", [
    github("push", "refs/heads/topic"),
    github("push", "refs/tags/topic"),
    github("push", "refs/tags/main"),
    github("merge_group", "refs/heads/gh-readonly-queue/main/pr-7-abc"),
    github("pull_request", "refs/pull/7/merge", GITHUB_HEAD_REF="more", GITHUB_BASE_REF="topic"),
    {"TF_BUILD": "True", "BUILD_SOURCEBRANCH": "refs/heads/gh-readonly-queue/main/pr-7-abc"},
    {"GITLAB_CI": "true", "CI_COMMIT_BRANCH": "topic"},
    {"JENKINS_URL": "http://jenkins.invalid/", "BRANCH_NAME": "topic"},
], ids=lambda env: list(env.values())[-1])
def test_other_branches_are_judged_by_the_projects(heisen, env):
    upload(heisen, go_log("till"), GO_PASS)
    upload(heisen, go_log("till", "TestClose"), GO_PASS, branch="topic")
    assert status_of(heisen, go_log("till"), env=env) == 0
    assert status_of(heisen, go_log("till", "TestClose"), env=env) == 1


def test_the_default_branch_is_the_one_that_the_service_names(heisen):
    upload(heisen, go_log("till"), GO_PASS, branch="trunk")
    event = heisen.home / "event.json"
    event.write_text(json.dumps({"repository": {"default_branch": "trunk"}}))
    push = github("push", "refs/heads/topic")
    assert status_of(heisen, go_log("till"), env=push) == 1
    assert status_of(heisen, go_log("till"), env=push | {"GITHUB_EVENT_PATH": str(event)}) == 0
    assert status_of(heisen, go_log("till"), "--branch", "topic", env={"CI_DEFAULT_BRANCH": "trunk"}) == 0


def test_a_release_branch_is_judged_by_its_own_past(heisen):
    planted = Planted(heisen.home / "planted", commits=8)
    daemon = heisen.serve({"projects": {"default": planted.project | {"branches": ["main", "release/[0-9]*"]}}})
    upload(heisen, go_log("till"), GO_PASS, branch="release/1")
    upload(heisen, go_log("cart"), GO_PASS, branch="release/next")
    queue = github("merge_group", "refs/heads/gh-readonly-queue/release/1/pr-7-abc")
    assert [status_of(heisen, go_log("till"), "--branch", branch, env=daemon.client_env)
            for branch in ("release/1", "release/2", "main", "topic")] == [0, 1, 1, 0]
    assert status_of(heisen, go_log("till"), env=daemon.client_env | queue) == 0
    assert status_of(heisen, go_log("cart"), "--branch", "release/next", env=daemon.client_env) == 1


BUILD_BROKE = "cc: fatal error: no input files\nmake: *** [all] Error 1\n"


@pytest.mark.parametrize("past, on_main, on_topic", [
    ("-F-", 0, 0), ("-F-F", 0, 0), ("-F", 1, 0), ("-F-FF", 1, 0), ("-FFF", 1, 1), ("-FFBF", 1, 1), ("-FFF-", 0, 0),
    ("FFFFFFFF", 1, 1)])
def test_logs_alone_show_that_main_is_broken(heisen, past, on_main, on_topic):
    upload(heisen, *({"-": GO_PASS, "F": go_log("till"), "B": BUILD_BROKE}[run] for run in past))
    statuses = [status_of(heisen, go_log("till"), "--branch", branch) for branch in ("main", "topic")]
    assert statuses == [on_main, on_topic]


def test_a_job_that_passes_when_tried_again_is_not_broken(heisen):
    for run in range(4):
        for attempt, log in enumerate([go_log("till"), GO_PASS], 1):
            heisen.run("ingest", "--branch", "main", "--run", run, "--attempt", attempt, "-", input=log)
    assert status_of(heisen, go_log("till"), "--branch", "main") == 0


def test_a_test_of_the_same_name_in_another_package_is_new(heisen):
    upload(heisen, go_log("till"), GO_PASS)
    assert [status_of(heisen, log, "--branch", "topic")
            for log in (go_log("till"), go_log("cart"), go_log("till") + go_log("cart"))] == [0, 1, 1]


@pytest.mark.parametrize("failure, status", [
    (FAILURE, 0),
    ("t: tests/helpers.c:9: expect_ok: Assertion `status == 200' failed.", 1),
    ('Traceback (most recent call last):\n  File "shop.py", line 3, in price\n    rows[0]\nIndexError: none', 1),
], ids=["in the code under test", "in a helper", "an exception"])
def test_only_a_crash_of_the_code_under_test_is_known_in_another_test(heisen, failure, status):
    upload(heisen, junit(["test_a"], ["test_b"], failure), junit([], ["test_a", "test_b"]))
    assert status_of(heisen, junit(["test_a"], failure=failure), "--branch", "topic") == 0
    assert status_of(heisen, junit(["test_b"], failure=failure), "--branch", "topic") == status


def test_a_broken_machine_is_no_reason_to_pass(heisen):
    offline = "fatal: Could not resolve host: git.example\n"
    upload(heisen, offline, GO_PASS)
    assert "may not have run" in heisen.run("check", "--branch", "topic", "-", input=offline, status=1).stdout


def test_a_failure_that_passed_on_a_retry_does_not_explain_a_failed_job(heisen):
    retried = junit(["test_pop"]).replace("failure>", "flakyFailure>")
    upload(heisen, retried)
    heisen.run("check", "--branch", "topic", "-", input=retried)
    assert status_of(heisen, retried, "--branch", "topic") == 1


def test_what_is_unexplained_is_quoted_without_secrets(heisen):
    upload(heisen, go_log("till"), GO_PASS)
    summary = heisen.home / "summary.md"
    done = heisen.run("check", "--branch", "topic", "--summary", summary, "-", status=1,
                      input=go_log("till") + "upload FAILED with DB_PASSWORD=madeup\n")
    for shown in done.stdout, summary.read_text():
        assert "upload FAILED with DB_PASSWORD=***" in shown


def test_a_crash_is_found_under_a_summary_that_says_passed(heisen):
    log = ("The active test run was aborted. Reason: Test host process crashed : Unhandled exception. "
           "System.TimeoutException: No answer.\n   at Depot.Gate.Open() in /src/Gate.cs:line 9\n\n"
           "Passed!  - Failed:     0, Passed:     7, Skipped:     0, Total:     7, Duration: 1 s\nTest Run Aborted.\n")
    (failure,) = heisen.json("check", "-", input=log, status=1)["failures"]
    assert "Depot.Gate.Open" in failure["signature"]


def test_what_a_night_has_shown_is_known(heisen):
    planted = Planted(heisen.home / "planted", commits=8)
    project = planted.project | {"nightly": {"runs": 10}, "hunts": {"automatic": False}}
    daemon = heisen.serve({"projects": {"default": project | {"branches": ["main", "release"]}}})
    daemon.worker("one")
    heisen.run("nightly", env=daemon.client_env)
    assert [status_of(heisen, FAILURE, "--branch", branch, env=daemon.client_env)
            for branch in ("topic", "main", "release")] == [0, 0, 1]


def go_subtests(*names, ending="FAIL\n"):
    cases = "".join(f"    --- FAIL: TestParse/{name} (0.00s)\n        a_test.go:5: no reply\n" for name in names)
    return f"--- FAIL: TestParse (0.00s)\n{cases}{ending}FAIL\texample.org/till\t0.1s\n"


def gtest(*values):
    checks = "".join(f"q.cc:3: Failure\nValue of: {value}\n  Actual: false\nExpected: true\n" for value in values)
    return f"[ RUN      ] Queue.Drains\n{checks}[  FAILED  ] Queue.Drains (0 ms)\n"


def node_suite(cause):
    return ("TAP version 13\n    not ok 1 - drains\n    1..1\nnot ok 1 - queue\n  ---\n"
            f"  failureType: '{cause}'\n  error: 'leak'\n  ...\n1..1\n")


@pytest.mark.parametrize("flake, regression", [
    (go_subtests("slow"), go_subtests("slow", "empty")),
    (go_subtests("slow"), go_subtests("empty")),
    (go_subtests("slow"), go_subtests("slow", ending="    a_test.go:9: wrong total\nFAIL\n")),
    (go_subtests("slow"), go_subtests("slow", ending="")),
    (gtest("ready()"), gtest("ready()", "empty()")),
    (gtest("ready()"), gtest("ready()") + "q.cc:9: Failure\nValue of: closed()\n[  PASSED  ] 1 test.\n"),
    (node_suite("subtestsFailed"), node_suite("hookFailed")),
    ("FAILED t.py::test_a - TimeoutError: late\n", "FAILED t.py::test_a - KeyError: 'price'\n"),
], ids=["a second subtest", "another subtest", "the parent", "an exit", "a second check", "a teardown", "a hook",
        "no traceback"])
def test_a_flaky_test_does_not_hide_its_other_failures(heisen, flake, regression):
    upload(heisen, flake, GO_PASS)
    assert [status_of(heisen, log, "--branch", "topic") for log in (flake, regression)] == [0, 1]
