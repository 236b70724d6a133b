import hashlib
import hmac

import pytest
from support.fake_ci import DAY, HOUR, TOKEN_ENV, FakeGitHub, ago, stamp, zipped
from support.fake_service import Reply
from support.polling import FAILING_JUNIT, MAVEN_LOG, PASSING_JUNIT, Polled, crash
from support.programs import wait_for

TEST = "com.acme.CacheTest.evicts"


@pytest.fixture
def github():
    with FakeGitHub() as service:
        yield service


@pytest.fixture
def polled(heisen, github):
    return Polled(heisen, github)


def test_earlier_attempts_count_and_jobs_that_a_rerun_kept_count_once(polled, github):
    at = ago(2 * HOUR)
    run = github.run(at)
    kept = github.job(run, "lint", at, crash("kept"))
    github.job(run, "test", at, crash())
    github.rerun(run, at + 600, "failure", keeping=[kept])
    github.job(run, "test", at + 600, crash())
    polled.poll()
    github.rerun(run, at + 1200, "success", keeping=[kept])
    github.job(run, "test", at + 1200)
    github.artefact(run, "junit", at + 1190, zipped({"a.xml": PASSING_JUNIT}))
    polled.poll()
    assert polled.failures("r.job, r.attempt") == [("ci.yml / lint", 1), ("ci.yml / test", 1), ("ci.yml / test", 2)]
    assert polled.heisen.sql("SELECT attempt FROM reports WHERE file = 'junit'") == [(3,)]


@pytest.mark.parametrize("age, delay", [(3 * HOUR, 0), (DAY, HOUR), (29 * DAY, DAY)])
def test_slow_runs_and_reruns_of_old_ones_are_found(polled, github, age, delay):
    slow = github.run(ago(age), None, status="in_progress")
    old = github.fail(crash("first"), ago(age))
    github.fail(crash("newer"), ago(60))
    polled.poll()
    polled.pass_time(delay + 30)
    slow |= {"status": "completed", "conclusion": "failure", "updated_at": stamp(ago(5))}
    github.job(slow, "test", ago(5), crash("slow"))
    github.rerun(old, ago(5), "failure")
    github.job(old, "test", ago(5), crash("second"))
    polled.poll()
    assert len(polled.failures()) == 4
    assert (str(old["id"]), 2, 0) in polled.failures("r.run, r.attempt, r.backfill")


def test_runs_past_the_thousandth_are_listed(polled, github):
    github.fail(crash(), ago(2 * HOUR))
    for index in range(1100):
        github.run(ago(HOUR + index // 7), "success", event="pull_request")
    assert polled.poll()["runs"] == 1
    assert len(polled.failures()) == 1


def test_pull_requests_merge_queues_and_forks_are_not_ours(polled, github):
    at = ago(HOUR)
    github.fail(crash(), at, event="pull_request", head_branch="fix")
    github.fail(crash(), at, event="merge_group", head_branch="gh-readonly-queue/main/pr-1")
    github.fail(crash(), at, event="workflow_run", head_repository={"id": 2, "full_name": "eve/app"})
    github.fail(crash(), at, event="pull_request_target", head_repository=None)
    github.fail(crash(), at, event="schedule")
    github.fail(crash(), at, event="workflow_run")
    polled.poll()
    assert polled.failures("r.branch, r.pull_request") == [
        ("eve/app:main", 1), ("fix", 1), ("fork:main", 1), ("gh-readonly-queue/main/pr-1", 1), ("main", 0),
        ("main", 1)]


def test_a_failure_in_both_log_and_artefact_counts_once_for_each_job(polled, github):
    at = ago(HOUR)
    run = github.run(at)
    for leg in ("linux, x86_64", "windows, x86", "ubuntu-24.04-arm"):
        github.job(run, f"test ({leg})", at, "java -Xcomp -jar surefire.jar\n" + crash() * (leg[0] == "w") + MAVEN_LOG)
    github.artefact(run, "junit-linux-x64", at - 3, zipped({"a.xml": FAILING_JUNIT}))
    github.artefact(run, "junit-windows-x86", at - 3, zipped({"a.xml": FAILING_JUNIT}))
    polled.poll()
    assert polled.failures("f.platform, r.tests - r.repeated, s.kind, f.stress") == [
        ("linux-arm64", 1, "java-exception", '["-Xcomp"]'), ("linux-x86-64", 2, "java-exception", '["-Xcomp"]'),
        ("windows-x86", 0, "c-assert", '["-Xcomp"]'), ("windows-x86", 2, "java-exception", '["-Xcomp"]')]


@pytest.mark.parametrize("log", [MAVEN_LOG, "Tests did not pass; see the report\n"], ids=["detailed", "bare"])
@pytest.mark.parametrize("late", [False, True], ids=["together", "artefact later"])
def test_an_artefact_of_an_unknown_job_counts_once_too(polled, github, log, late):
    at = ago(HOUR)
    run = github.run(at)
    github.job(run, "one", at, log)
    github.job(run, "two", at)
    github.artefact(run, "test-results", at - 3, zipped({"a.xml": FAILING_JUNIT}))
    github.fault("GET", ".*/zip", Reply(404), times=late)
    polled.poll()
    polled.command("backfill", "--since", "1d")
    assert polled.failures("t.name").count(TEST) == 1
    assert polled.tally(TEST) == (0, 1)
    assert late or len(polled.failures()) == 1


@pytest.mark.parametrize("originals", [True, False])
def test_a_merged_artefact_counts_only_in_place_of_its_parts(polled, github, originals):
    at = ago(HOUR)
    run = github.fail(MAVEN_LOG, at)
    if originals:
        github.artefact(run, "junit-1", at - 3, zipped({"a.xml": FAILING_JUNIT}))
    github.job(run, "Merge reports", at + 100)
    github.artefact(run, "junit", at + 97, zipped({"1/a.xml": FAILING_JUNIT}))
    run["updated_at"] = stamp(at + 100)
    polled.poll()
    assert (polled.failures("t.name"), polled.tally("com.acme.CacheTest.loads")) == ([TEST], (1, 0))


def test_passes_are_read_on_the_project_s_branches_alone(polled, github):
    at = ago(HOUR)
    for fields in ({}, {}, {"event": "pull_request"}, {"head_branch": "topic"}):
        run = github.run(at, "success", **fields)
        github.job(run, "test", at)
        github.artefact(run, "Test results", at - 3, zipped({"a.xml": PASSING_JUNIT}))
        github.artefact(run, "binaries", at - 3, b"never fetched")
    github.run(at, "success")
    polled.poll()
    assert polled.tally(TEST) == (2, 0)
    assert len([request for request in github.requests if request.path != github.listing]) == 2 * 3 + 1


def test_backfill_leaves_half_of_the_rate_limit_to_new_runs(polled, github):
    polled.poll()
    polled.pass_time(HOUR // 2)
    runs = [github.fail(crash(), ago(HOUR)), github.fail(crash(), ago(60))]
    github.fault("GET", github.listing,
                 Reply(200, {"workflow_runs": runs}, {"X-RateLimit-Limit": 5000, "X-RateLimit-Remaining": 2400}))
    assert polled.poll()["waiting"] == 1
    assert polled.failures("r.backfill") == [0]
    assert polled.poll()["waiting"] == 0


def test_cancelled_and_unwanted_jobs_are_no_failures(heisen, github):
    polled = Polled(heisen, github, pipelines=r"^ci\.", jobs="^(?!docs)", passes=False)
    at = ago(HOUR)
    run = github.run(at, "cancelled")
    github.job(run, "test (a)", at, crash(), "cancelled")
    github.artefact(run, "junit-a", at - 3, zipped({"a.xml": FAILING_JUNIT}))
    github.job(run, "test (b)", at, crash(), "timed_out")
    github.job(run, "docs", at, crash())
    github.fail(crash(), at, path=".github/workflows/release.yml")
    github.fail(crash(), at, event="dynamic", path="dynamic/dependabot/ci.updates")
    github.run(at, "success")
    assert polled.poll()["runs"] == 1
    assert polled.failures("r.job") == ["ci.yml / test (b)"]


@pytest.mark.parametrize("allowed", [True, False])
def test_a_job_that_ran_out_of_time_is_a_failure(polled, github, allowed):
    at = ago(HOUR)
    run = github.fail(crash(), at)
    github.cancelled_job(run, "hung", at, "The job has exceeded the maximum execution time of 10m0s")
    github.cancelled_job(run, "stopped", at, "The run was canceled by @someone.")
    github.fault("GET", ".*/annotations", Reply(403, {"message": "Resource not accessible"}), times=not allowed)
    polled.poll()
    assert polled.failures("r.job") == ["ci.yml / hung"] * allowed + ["ci.yml / test"]
    assert ("The test timed out" in polled.failures("s.line")) == allowed


def test_an_old_run_shrinks_and_still_counts_once(polled, github):
    run = github.fail(crash(), ago(40 * DAY))
    github.fail(crash("recent"), ago(HOUR))
    polled.command("backfill", "--since", "50d")
    polled.pass_time(DAY)
    polled.poll()
    assert polled.heisen.sql("SELECT count(*) FROM source_files") == [(1,)]
    polled.command("backfill", "--since", "50d")
    assert len(github.seen("GET", github.log)) == 2
    github.rerun(run, ago(39 * DAY), "success")
    polled.command("backfill", "--since", "50d")
    assert len(polled.failures()) == 2


def test_old_skipped_files_are_forgotten_until_a_backfill(polled, github):
    github.fail(crash(), ago(40 * DAY))
    github.fault("GET", github.log, Reply(410))
    assert polled.command("backfill", "--since", "50d")["skipped"] == 1
    polled.pass_time(DAY)
    assert polled.poll()["skipped"] == 0
    polled.command("backfill", "--since", "50d")
    assert len(polled.failures()) == 1


def test_bad_artefacts_do_not_hide_the_log(polled, github):
    at = ago(HOUR)
    run = github.fail(MAVEN_LOG, at)
    github.artefact(run, "junit-expired", at - 3, b"", expired=True)
    github.artefact(run, "junit-huge", at - 3, b"", size_in_bytes=1 << 40)
    github.artefact(run, "junit-cut", at - 3, zipped({"a.xml": FAILING_JUNIT})[:90])
    assert polled.poll()["skipped"] == 3
    assert polled.failures("t.name") == [TEST]


def test_a_link_to_another_origin_is_not_followed(polled, github):
    github.fail(crash(), ago(HOUR))
    query = f"created={stamp(0)}..{stamp(ago(0))}"
    github.fault("GET", github.listing,
                 Reply(200, {"workflow_runs": []}, {"Link": f'<{github.storage.url}/runs?{query}>; rel="next"'}))
    polled.poll()
    assert len(polled.failures()) == 1
    assert not github.storage.seen("GET", "/runs")


def deliver(daemon, signature, body=b"Hello, World!", project="app"):
    headers = {"X-GitHub-Event": "workflow_run"} | ({"X-Hub-Signature-256": signature} if signature else {})
    return daemon.request("POST", f"/api/v1/webhooks/github/{project}", body, token=None, headers=headers)[0]


def test_a_signed_webhook_brings_the_poll_forward(heisen, github):
    (heisen.home / "secret").write_text("It's a Secret to Everybody\n")
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"  # GitHub's own example
    polled = Polled(heisen, github, webhook_secret_file="secret")
    daemon = polled.serve()
    heisen.run("sources", "poll", env=daemon.client_env)
    polled.pass_time(60)
    github.fail(crash(), ago(1))
    due = heisen.sql("SELECT due_at FROM sources")
    assert [deliver(daemon, None), deliver(daemon, signature[:-1]), deliver(daemon, signature, b"Hello"),
            deliver(daemon, signature, b""), deliver(daemon, signature, project="other")] == [403] * 5
    assert heisen.sql("SELECT due_at FROM sources") == due
    assert deliver(daemon, signature) == 200
    wait_for(polled.failures)


def test_a_webhook_may_be_as_large_as_github_allows(heisen, github):
    (heisen.home / "secret").write_text("made up")
    daemon = Polled(heisen, github, webhook_secret_file="secret").serve()
    for size, status in (30_000, 200), (25 << 20, 200), ((25 << 20) + 1, 413):
        body = b" " * size
        assert deliver(daemon, "sha256=" + hmac.new(b"made up", body, hashlib.sha256).hexdigest(), body) == status
    body, signature = b" " * 30_000, "sha256=" + "0" * 64
    assert [deliver(daemon, signature, body), deliver(daemon, None, body)] == [403, 401]
    assert daemon.request("POST", "/api/v1/session", body, None, {"X-Hub-Signature-256": signature})[0] == 401


def test_a_webhook_is_refused_without_a_secret(heisen, polled):
    daemon = heisen.serve(polled.config, env=TOKEN_ENV)
    assert deliver(daemon, "sha256=" + hmac.new(b"", b"Hello, World!", hashlib.sha256).hexdigest()) == 403
