import pytest
from support.fake_ci import HOUR, FakeAzure, ago
from support.fake_service import Reply
from support.polling import FAILING_JUNIT, STACK, Polled, crash

TEST = "Acme.Tests.PoolTests.Takes"
MESSAGE = "System.InvalidOperationException : \x1b[31mThe pool <is> closed\x1b[0m"
FRAMES = "   at Acme.Pool.Take() in /src/Pool.cs:line 12\r\n   at Acme.Tests.PoolTests.Takes() in /src/T.cs:line 7"
CONSOLE = (f"+ export DOTNET_JitStress=2\n    {TEST} [FAIL]\n      {MESSAGE}\n      Stack Trace:\n{FRAMES}\n"
           "  Finished:    Acme.Tests\n")
ASSERT = ("+ export DOTNET_GCStress=0xC\n"
          "Assert failure(PID 54 [0x00000036], Thread: 54 [0x0036]): _safePointDecoder.IsSafePoint(curOffs)\n"
          "    File: /src/coreclr/vm/eetwain.cpp Line: 5044\n    Image: /h/corerun\n")
SEND_LOG = "Waiting for Helix\n##[error]Bash exited with code '1'.\n"


@pytest.fixture
def azure():
    with FakeAzure() as service:
        yield service


@pytest.fixture
def polled(heisen, azure):
    return Polled(heisen, azure)


def passed(name=TEST, **fields):
    return {"automatedTestName": name, "outcome": "Passed"} | fields


def failed(name=TEST, **fields):
    return {"automatedTestName": name, "outcome": "Failed", "errorMessage": MESSAGE, "stackTrace": FRAMES} | fields


def helix_build(azure, at, console=CONSOLE):
    build = azure.build(at)
    job = azure.job(build, "run tests", at, SEND_LOG)
    item = azure.work_item("Acme.Tests", console)
    azure.publish(build, job, "net9.0-linux-Checked-arm-jitstress2", [
        failed(comment=item), failed("Acme.Tests.WorkItemExecution", comment=item), passed("Other", comment=item)])
    return build, job


def test_results_console_and_log_give_one_failure_with_all_that_they_know(polled, azure):
    helix_build(azure, ago(HOUR))
    polled.poll()
    polled.command("backfill", "--since", "1d")
    cluster = polled.heisen.ingest(CONSOLE, "--project", "app", "--db", "other.db")
    assert polled.failures("t.name, r.job, f.platform, f.stress, s.cluster_id") == [
        (TEST, "runtime / run tests", "linux-arm", '["DOTNET_JitStress=2"]', cluster)]
    assert (polled.tally(TEST), polled.tally("Other")) == ((0, 1), (1, 0))
    assert {request.headers["Authorization"] for request in azure.helix.requests + azure.storage.requests} == {None}


def test_each_crashed_work_item_is_a_failure_from_its_console(heisen, azure):
    (heisen.home / "helix-token").write_text("for-helix")
    polled = Polled(heisen, azure, helix={"url": azure.helix.url, "token_file": "helix-token"})
    build, job = helix_build(azure, ago(HOUR))
    azure.publish(build, job, "coreclr windows x86 Checked gcstress0xc", [
        failed(f"{name}.WorkItemExecution", comment=azure.work_item(name, ASSERT)) for name in ("JIT 1", "JIT/2")])
    polled.poll()
    assert polled.failures("s.kind, f.platform, f.stress") == [
        *[("coreclr-assert", "windows-x86", '["DOTNET_GCStress=0xC"]')] * 2,
        ("dotnet-exception", "linux-arm", '["DOTNET_JitStress=2"]')]
    assert {request.headers["Authorization"] for request in azure.helix.requests} == {"token for-helix"}


@pytest.mark.parametrize("trouble, skipped", [(Reply(404), 1), (Reply(403), 1), (Reply(503), 0), (Reply(200), 0),
                                              (Reply(429, headers={"Retry-After": HOUR}), 0)])
def test_trouble_with_helix_holds_up_no_other_build(polled, azure, trouble, skipped):
    helix_build(azure, ago(HOUR))
    azure.fail(crash(), ago(2 * HOUR))
    azure.helix.fault("GET", ".*", trouble)
    assert polled.poll(status=1 - skipped)["skipped"] == skipped
    assert "c-assert" in polled.failures("s.kind")
    polled.pass_time(0)
    polled.poll()
    assert polled.failures("s.kind") == ["c-assert", "dotnet-exception"]


def test_retried_jobs_count_in_each_attempt(polled, azure):
    at = ago(2 * HOUR)
    build, job = helix_build(azure, at)
    polled.poll()
    job = azure.retry(build, job, ago(120), crash())
    job = azure.retry(build, job, ago(60))
    azure.publish(build, job, "net9.0-linux-Checked-arm-jitstress2", [passed()])
    build["result"] = "succeeded"
    polled.poll()
    assert polled.failures("r.attempt, s.kind") == [(1, "dotnet-exception"), (2, "c-assert")]
    assert polled.tally(TEST) == (1, 1)


def test_passes_are_paged_and_read_only_where_they_count(polled, azure):
    at = ago(HOUR)
    for fields in ({}, {"reason": "pullRequest", "sourceBranch": "refs/pull/7/merge"}):
        build = azure.build(at, **fields)
        azure.publish(build, azure.job(build, "test", at, SEND_LOG), "all",
                      [passed(f"T{index}") for index in range(1100)] + [failed()])
    polled.poll()
    assert polled.failures("r.branch, r.pull_request, r.tests") == [("main", 0, 1101), ("refs/pull/7/merge", 1, 1)]


def test_tests_that_only_made_their_job_warn_are_read(polled, azure):
    at = ago(HOUR)
    build = azure.build(at, result="partiallySucceeded", reason="pullRequest")
    azure.publish(build, azure.job(build, "test", at, result="succeededWithIssues"), "all", [failed()])
    polled.poll()
    assert polled.failures("t.name") == [TEST]


@pytest.mark.parametrize("reason, others", [("schedule", (1, 0)), ("pullRequest", (None, None))])
def test_a_test_that_passed_on_a_retry_has_a_failure_and_a_pass(polled, azure, reason, others):
    at = ago(HOUR)
    build = azure.build(at, result="succeeded", reason=reason)
    item = azure.work_item("Acme.Tests", "+ export DOTNET_JitStress=2\nAll passed\n")
    azure.publish(build, azure.job(build, "test", at), "all", [
        passed(resultGroupType="rerun", subResults=[failed(), passed()], comment=item), passed("Other", comment=item)])
    polled.poll()
    assert polled.failures("s.kind, f.stress") == [("dotnet-exception", '["DOTNET_JitStress=2"]')]
    assert (polled.tally(TEST), polled.tally("Other")) == ((1, 1), others)


@pytest.mark.parametrize("jobs, systems", [(".", ["linux", "windows"]), ("linux", ["linux"])])
def test_each_test_run_of_the_job_monitor_is_a_job(heisen, azure, jobs, systems):
    polled, at = Polled(heisen, azure, jobs=jobs), ago(HOUR)
    build = azure.build(at)
    monitor = azure.job(build, "Monitor Helix Jobs", at, SEND_LOG)
    azure.retry(build, monitor, at + 600, SEND_LOG)
    for system in ("linux", "windows"):
        azure.job(build, f"send {system}", at - 300)
        for ended in (at - 10, at + 590):
            azure.publish(build, None, f"coreclr {system} x64", [failed(comment=azure.work_item("A", CONSOLE))], ended)
    polled.poll()
    assert polled.failures("r.job, r.attempt") == [
        (f"runtime / coreclr {system} x64", attempt) for system in systems for attempt in (1, 2)]


def test_results_from_junit_get_the_signature_of_the_file(polled, azure):
    at = ago(HOUR)
    build = azure.build(at)
    azure.publish(build, {"identifier": "not.in.timeline", "attempt": 1}, "all", [
        failed("evicts", automatedTestType="JUnit", automatedTestStorage="com.acme.CacheTest",
               errorMessage="cache is closed", stackTrace=STACK)])
    azure.job(build, "test", at, SEND_LOG)
    polled.poll()
    assert polled.failures("t.name, s.cluster_id") == [
        ("com.acme.CacheTest.evicts", polled.heisen.ingest(FAILING_JUNIT, "--project", "app", "--db", "other.db"))]


def test_jobs_that_hung_or_lost_their_agent_fail_and_cancelled_ones_do_not(heisen, azure):
    polled = Polled(heisen, azure, repository="acme/app")
    at = ago(HOUR)
    build = azure.build(at, result="canceled")
    azure.publish(build, azure.job(build, "cancelled", at, crash(), result="canceled"), "all", [failed()])
    azure.job(build, "hung", at, "Running\n", result="canceled", issues=[
        {"type": "error", "message": "The job running on agent A ran longer than the maximum time of 60 minutes."}])
    azure.job(build, "lost", at, result="failed", issues=[
        {"type": "error", "message": "We stopped hearing from agent B."}])
    azure.build(at)
    azure.fail(crash(), at, repository={"id": "acme/other"})
    polled.poll()
    assert polled.failures("r.job, s.infrastructure") == [("runtime / hung", 0), ("runtime / lost", 1)]


def test_a_pause_that_comes_with_a_good_reply_is_kept(polled, azure):
    build = azure.fail(crash(), ago(HOUR))
    azure.fault("GET", azure.listing, Reply(200, {"value": [build]}, {"Retry-After": HOUR}))
    assert polled.poll(status=1)["waiting"] == 1
    assert len(azure.requests) == 1
