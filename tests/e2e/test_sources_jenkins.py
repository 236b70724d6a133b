import pytest
from support.fake_ci import COMMIT, HOUR, FakeJenkins, ago
from support.polling import FAILING_JUNIT, MAVEN_LOG, STACK, Polled, crash

TEST = "com.acme.CacheTest.evicts"


@pytest.fixture
def jenkins():
    with FakeJenkins() as service:
        yield service


@pytest.fixture
def polled(heisen, jenkins):
    return Polled(heisen, jenkins)


def suite(status, *blocks, **fields):
    failed = status in ("FAILED", "REGRESSION")
    details = {"errorDetails": "cache is closed", "errorStackTrace": STACK} if failed else {}
    return {"enclosingBlockNames": blocks,
            "cases": [{"className": "com.acme.CacheTest", "name": "evicts", "status": status} | details | fields]}


def test_report_and_console_count_once_with_the_signature_of_the_file(polled, jenkins):
    for index, (result, status) in enumerate([("UNSTABLE", "REGRESSION"), ("FAILURE", "FAILED"), ("SUCCESS", "FIXED"),
                                              ("SUCCESS", "SKIPPED")]):
        jenkins.build(jenkins.main, ago(HOUR - index), result, MAVEN_LOG, {"suites": [suite(status)]})
    polled.poll()
    cluster = polled.heisen.ingest(FAILING_JUNIT, "--project", "app", "--db", "other.db")
    assert polled.failures("r.run, r.job, s.cluster_id") == [("1", "acme/app", cluster), ("2", "acme/app", cluster)]
    assert polled.tally(TEST) == (1, 2)


def test_stages_configurations_and_retries_keep_their_own_results(polled, jenkins):
    flaky = suite("PASSED", "macos arm64", flakyFailures=[{}])
    jenkins.build(jenkins.main, ago(HOUR), "UNSTABLE", MAVEN_LOG * 2, {"suites": [suite("FAILED", "linux x86"), flaky]})
    jenkins.build(jenkins.item(jenkins.root, "matrix"), ago(HOUR), "UNSTABLE", report={"childReports": [
        {"child": {"url": f"{jenkins.storage.url}/job/matrix/arch={arch}/1/"}, "result": {"suites": [suite("FAILED")]}}
        for arch in ("arm", "amd64")]})
    polled.poll()
    assert polled.failures("f.platform") == ["linux-arm", "linux-x86", "linux-x86-64", "macos-arm64"]
    assert polled.tally(TEST) == (1, 4)


def test_a_retry_gets_its_signature_from_the_log(polled, jenkins):
    jenkins.build(jenkins.main, ago(HOUR), "UNSTABLE", MAVEN_LOG, {"suites": [suite("PASSED", flakyFailures=[{}])]})
    polled.poll()
    cluster = polled.heisen.ingest(FAILING_JUNIT, "--project", "app", "--db", "other.db")
    assert (polled.failures("s.cluster_id"), polled.tally(TEST)) == ([cluster], (1, 1))


def test_builds_that_timed_out_are_read_and_those_that_were_stopped_are_not(polled, jenkins):
    def interrupted(cause):
        return [{"_class": "jenkins.model.InterruptedBuildAction", "causes": [{"_class": cause}]}]

    timeout = interrupted("org.jenkinsci.plugins.workflow.steps.TimeoutStepExecution$ExceededTimeout")
    for log, report, actions in [
        ("Timeout has been exceeded\n", None, timeout), (MAVEN_LOG, {"suites": [suite("FAILED")]}, timeout),
        ("Build timed out (after 3 minutes). Marking the build as aborted.\n", None, []), ("Nothing to do\n", None, []),
        (crash(), {"suites": [suite("FAILED")]}, interrupted("jenkins.model.CauseOfInterruption$UserInterruption")),
    ]:
        jenkins.build(jenkins.main, ago(HOUR), "ABORTED", log, report, actions)
    polled.poll()
    assert polled.failures("r.run, s.kind") == [("1", "timeout"), ("2", "java-exception"), ("3", "timeout")]


def test_each_configuration_of_a_matrix_has_its_own_log(polled, jenkins):
    job = jenkins.item(jenkins.root, "matrix")
    jenkins.matrix(job, ago(HOUR), "FAILURE", {
        "arch=arm": ("FAILURE", crash()), "arch=amd64": ("FAILURE", MAVEN_LOG), "arch=x86": ("SUCCESS", crash()),
        "arch=arm64": (None, crash())}, {"childReports": [
            {"child": {"url": f"{jenkins.url}/job/x/arch=amd64/1/"}, "result": {"suites": [suite("FAILED")]}}]})
    polled.poll()
    assert polled.failures("r.job, s.kind") == [("acme/matrix / arch=amd64", "java-exception"),
                                                ("acme/matrix / arch=arm", "c-assert")]


def test_half_a_surrogate_pair_loses_no_report(polled, jenkins):
    cut = suite("FAILED", name="a \U0001F600 \\ud83d \ud83d", stdout="cut \ud83d...[truncated]...\ude00 here")
    jenkins.build(jenkins.main, ago(HOUR), "UNSTABLE", report={"suites": [cut]})
    polled.poll()
    assert polled.failures("t.name") == ["com.acme.CacheTest.a \U0001F600 \\ud83d \ufffd"]


def test_the_log_of_a_build_is_no_console_of_a_test(polled, jenkins):
    polled.poll()
    polled.heisen.sql("INSERT INTO known_issues (project_id, tracker, number, url, rule) SELECT id, '', 1, '', ?"
                      " FROM projects", '{"parts": ["size > 0"], "exclude_console_log": true}')
    jenkins.fail(crash(), ago(60))
    polled.poll()
    assert polled.heisen.sql("SELECT count(*) FROM known_matches") == [(1,)]


def test_a_build_that_is_unstable_for_no_failure_has_none(polled, jenkins):
    jenkins.build(jenkins.main, ago(HOUR), "UNSTABLE", "3 new warnings\n")
    polled.poll()
    assert polled.failures() == []


def test_a_slow_build_is_read_when_it_ends(polled, jenkins):
    slow = jenkins.build(jenkins.main, ago(2 * HOUR), "FAILURE", crash(), building=True)
    jenkins.fail(crash(), ago(HOUR))
    polled.poll()
    assert polled.failures() == ["2"]
    slow["building"] = False
    polled.poll()
    assert polled.failures() == ["1", "2"]


def test_branches_and_commits_are_the_project_s_own(heisen, jenkins):
    def checkout(name, commit):
        return {"remoteUrls": [f"{jenkins.storage.url}/{name}.git"],
                "lastBuiltRevision": {"SHA1": commit, "branch": [{"name": f"refs/remotes/origin/{name}-branch"}]}}

    polled = Polled(heisen, jenkins, {"repository": heisen.home.as_posix() + "/app"})
    at, plain = ago(HOUR), jenkins.item(jenkins.root, "plain job")
    jenkins.build(jenkins.item(jenkins.app, "release%2F9.0"), at, "FAILURE", crash())
    jenkins.build(jenkins.item(jenkins.app, "PR-12"), at, "FAILURE", crash(), actions=[{"revision": {"pullHash": "b"}}])
    jenkins.build(plain, at, "FAILURE", crash(), actions=[checkout("library", "1"), checkout("app", "2")])
    jenkins.build(plain, at, "FAILURE", crash(), actions=[checkout("library", "1"), checkout("tools", "3")])
    jenkins.build(jenkins.main, at, "FAILURE", crash(),
                  actions=[{"revision": {"hash": "4"}}, checkout("pipelines", "4"), checkout("app", "5")])
    polled.poll()
    assert polled.failures("r.job, r.branch, r.commit_id, r.pull_request") == [
        ("acme/app", "PR-12", "b", 1), ("acme/app", "app-branch", "5", 0), ("acme/app", "release/9.0", COMMIT, 0),
        ("acme/plain job", "app-branch", "2", 0), ("acme/plain job", None, None, 0)]
    assert not jenkins.storage.requests
