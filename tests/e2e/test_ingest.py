import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.planted import FAILURE, OTHER_FAILURE


@pytest.fixture(params=["embedded", "daemon"])
def env(request, heisen):
    return heisen.serve().client_env if request.param == "daemon" else {}


def test_a_folder_gives_a_line_for_each_file_and_a_bad_one_harms_no_other(heisen, env):
    logs = heisen.home / "logs"
    logs.mkdir()
    (logs / "a.log").write_text(FAILURE)
    (logs / "b.xml").write_text('<?xml version="1.0"?><testsuite><testcase name="cut')
    (logs / "c.log").write_text("ok\n" + FAILURE.replace(":41:", ":45:") + "\n")
    (logs / "d.log").write_text("")

    done = heisen.run("ingest", "--json", "logs", "missing.log", env=env, status=1)

    a, c, d = map(json.loads, done.stdout.splitlines())
    assert [a["file"], c["file"], d["file"]] == ["logs/a.log", "logs/c.log", "logs/d.log"]
    assert "logs/b.xml" in done.stderr and "missing.log" in done.stderr
    assert (a["failures"][0]["cluster"], d["failures"]) == (c["failures"][0]["cluster"], [])
    assert [cluster["failures"] for cluster in heisen.json("list", env=env)["clusters"]] == [2]


def test_the_same_bytes_with_the_same_origin_count_once(heisen, env):
    answers = [heisen.json("ingest", "--run", run, "-", input=FAILURE, env=env) for run in (1, 1, 2)]
    assert answers[0] == answers[1] != answers[2]
    assert heisen.json("list", env=env)["clusters"][0]["failures"] == 2


def test_with_no_run_named_the_time_or_the_url_tells_runs_apart(heisen):
    for origin in [("--ran-at", 1000), ("--ran-at", 2000), ("--url", "https://ci.example/1")] * 2:
        cluster = heisen.ingest(FAILURE, *origin)
    assert heisen.json("show", cluster)["failures"] == 3


def test_projects_have_clusters_of_their_own(heisen, env):
    one, two = (heisen.ingest(FAILURE, "--project", name, env=env) for name in ("one", "two"))
    assert one != two
    assert [cluster["id"] for cluster in heisen.json("list", "--project", "two", env=env)["clusters"]] == [two]


def test_ids_do_not_depend_on_the_order_of_arrival(heisen):
    forward = [heisen.ingest(text, "--db", "forward.db") for text in (FAILURE, OTHER_FAILURE)]
    assert forward[::-1] == [heisen.ingest(text, "--db", "backward.db") for text in (OTHER_FAILURE, FAILURE)]


@pytest.mark.parametrize("variables, origin", [
    ({"GITHUB_ACTIONS": "true", "GITHUB_SHA": "a" * 40, "GITHUB_HEAD_REF": "", "GITHUB_REF_NAME": "main",
      "GITHUB_JOB": "test",
      "GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": "2", "GITHUB_SERVER_URL": "https://git.example",
      "GITHUB_REPOSITORY": "o/r",
      "GITHUB_EVENT_NAME": "push"}, ("main", "test", "7", 2, "https://git.example/o/r/actions/runs/7", 0)),
    ({"GITLAB_CI": "true", "CI_COMMIT_SHA": "a" * 40, "CI_COMMIT_REF_NAME": "topic", "CI_JOB_NAME": "test",
      "CI_JOB_ID": "9",
      "CI_PIPELINE_ID": "7", "CI_JOB_URL": "https://git.example/j/9", "CI_MERGE_REQUEST_IID": "3"},
     ("topic", "test", "7", 9, "https://git.example/j/9", 1)),
    ({"TF_BUILD": "True", "BUILD_SOURCEVERSION": "a" * 40, "BUILD_SOURCEBRANCH": "refs/heads/release/9",
      "BUILD_BUILDID": "7",
      "SYSTEM_JOBDISPLAYNAME": "test", "SYSTEM_JOBATTEMPT": "1", "SYSTEM_COLLECTIONURI": "https://ci.example/o/",
      "SYSTEM_TEAMPROJECT": "p"}, ("release/9", "test", "7", 1, "https://ci.example/o/p/_build/results?buildId=7", 0)),
    ({"JENKINS_URL": "https://ci.example/", "GIT_COMMIT": "a" * 40, "GIT_BRANCH": "origin/main", "JOB_NAME": "test",
      "BUILD_NUMBER": "7", "BUILD_URL": "https://ci.example/job/test/7/"},
     ("main", "test", "7", 1, "https://ci.example/job/test/7/", 0)),
], ids=["github", "gitlab", "azure", "jenkins"])
def test_a_ci_job_supplies_the_origin(heisen, variables, origin):
    heisen.ingest(FAILURE, env=variables)
    heisen.ingest(FAILURE, "--job", "chosen", env=variables)
    first, second = heisen.sql("SELECT commit_id, branch, job, run, attempt, url, pull_request FROM reports"
                               " ORDER BY id")
    assert (first, second[2]) == (("a" * 40, *origin), "chosen")


@pytest.mark.parametrize("event, repository, is_pull_request", [("push", 1, 0), ("pull_request", 1, 1), ("push", 2, 1)])
def test_a_workflow_takes_the_origin_of_the_one_that_started_it(heisen, event, repository, is_pull_request):
    (heisen.home / "event.json").write_text(json.dumps({"repository": {"id": 1}, "workflow_run": {
        "event": event, "head_sha": "b" * 40, "head_branch": "topic", "head_repository": {"id": repository}}}))
    heisen.ingest(FAILURE, env={"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "workflow_run", "GITHUB_SHA": "a" * 40,
                                "GITHUB_REF": "refs/heads/main", "GITHUB_EVENT_PATH": "event.json"})
    assert heisen.sql("SELECT commit_id, branch, pull_request FROM reports") == [("b" * 40, "topic", is_pull_request)]


def test_log_text_cannot_drive_the_terminal(heisen):
    cluster = heisen.ingest(FAILURE, "--test", "a\x1b]0;title\x07b")
    assert "\x1b" not in heisen.run("show", cluster).stdout


@pytest.mark.parametrize("arguments, message", [
    (["ingset"], "did you mean 'ingest'"),
    (["ingest"], "expected FILE"),
    (["ingest", "--comit", "x", "-"], "did you mean --commit"),
    (["ingest", "--arch", "sparc", "-"], "not a platform"),
    (["ingest", "--attempt", "first", "-"], "expected a whole number"),
    (["bisect", "--budget", "long", "--", "true"], "expected a duration"),
    (["repro"], "expected the test command"),
    (["repro", "go", "test", "-run", "TestDrain"], "the test command goes after --"),
    (["--json", "list"], "must come after the command"),
    (["hunts", "3f2a"], "goes after --cluster"),
    (["repro", "./test_queue"], "the test command goes after --"),
    (["repro", "--", "go test ./queue"], "leave out the quotes"),
    (["repro", "--", "SEED=1", "true"], "with --env"),
    (["token", "create"], "expected a role"),
])
def test_wrong_usage_is_exit_status_2(heisen, arguments, message):
    assert message in heisen.run(*arguments, status=2).stderr


def test_a_wrong_option_is_not_blamed_on_each_file(heisen, env):
    assert heisen.run("ingest", "--arch", "sparc", "-", "-", env=env, status=2).stderr.count("not a platform") == 1


def test_a_database_that_is_not_ours_or_is_newer_is_refused_untouched(heisen):
    heisen.sql("CREATE TABLE recipes (name)")
    before = heisen.db.read_bytes()
    assert "not heisen's" in heisen.run("list", status=1).stderr
    assert heisen.db.read_bytes() == before

    heisen.db.unlink()
    heisen.run("list")
    heisen.sql("PRAGMA user_version = 9999")
    assert "newer heisen" in heisen.run("list", status=1).stderr


def test_a_run_that_fails_in_two_ways_counts_once(heisen):
    failure, teardown = '<failure message="OSError: busy"/>', '<error message="failed on teardown with KeyError"/>'
    cases = [("torn", failure), ("torn", teardown), ("twice", failure), ("twice", failure)]
    xml = "".join(f'<testcase name="{name}">{child}</testcase>' for name, child in cases)
    heisen.run("ingest", "-", input=f"<testsuite>{xml}</testsuite>")
    assert heisen.sql("SELECT name, failed FROM test_results JOIN tests ON id = test_id ORDER BY name") == [
        ("torn", 1), ("twice", 2)]


def test_each_test_keeps_its_own_counts_among_many(heisen):
    rng, expected = random.Random(1), {}
    for report in range(1, 6):
        cases = [(f"case{rng.randrange(300)}", rng.random() < 0.1) for _ in range(400)]
        xml = "".join(f'<testcase name="{name}">{"<failure>KeyError</failure>" * fails}</testcase>'
                      for name, fails in cases)
        heisen.run("ingest", "-", input=f"<testsuite>{xml}</testsuite>")
        for name, fails in cases:
            expected.setdefault((name, report), [0, 0])[fails] += 1
    stored = heisen.sql("SELECT name, report_id, passed, failed FROM test_results JOIN tests ON id = test_id")
    assert {(name, report): counts for name, report, *counts in stored} == expected
    assert (heisen.sql("SELECT test, sum(passed), sum(failed) FROM test_history GROUP BY 1")
            == heisen.sql("SELECT name, sum(passed), sum(failed) FROM test_results JOIN tests ON id = test_id"
                          " GROUP BY 1"))


def test_the_uploader_is_told_when_a_flood_may_hide_failures(heisen, env):
    flood = "".join(f"[  FAILED  ] Till.Case{number}\n" for number in range(1001))

    assert "may be missing" in heisen.run("ingest", "-", input=flood, env=env).stderr
    assert "may be missing" in heisen.json("explain", "-", input=flood, env=env)["warning"]
    assert "warning" not in heisen.json("ingest", "-", input=FAILURE, env=env)


def test_a_report_that_cannot_be_stored_takes_none_of_its_neighbours_with_it(heisen):
    daemon = heisen.serve()
    heisen.sql("CREATE TRIGGER spoil AFTER INSERT ON failures"
               " WHEN (SELECT run % 5 FROM reports WHERE id = new.report_id) = 0"
               " BEGIN SELECT RAISE(ABORT, 'spoilt'); END")
    with ThreadPoolExecutor(24) as pool:
        replies = list(pool.map(lambda run: daemon.request("POST", "/api/v1/reports", FAILURE, run=run), range(200)))
    assert [status for status, _ in replies] == [200 if run % 5 else 500 for run in range(200)]
    assert heisen.sql("SELECT run + 0 FROM reports ORDER BY 1") == [(run,) for run in range(200) if run % 5]
    assert heisen.json("list")["clusters"][0]["failures"] == 160
