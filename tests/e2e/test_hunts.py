"""Which hunts the daemon starts, and what people can do with them."""

import shlex

import pytest
from support.planted import FAILURE, OTHER_FAILURE, git
from support.programs import wait_for


def test_a_hunt_runs_with_no_daemon(heisen, plant):
    planted = plant()
    (heisen.home / "heisen.yaml").write_text(
        f"projects:\n  default:\n    repository: {planted.path}\n    build: ./build.sh\n    test: ./test.sh\n")
    assert heisen.json("hunt", heisen.ingest(FAILURE), "--config", "heisen.yaml")["culprit"] == planted.culprit


def test_a_platform_that_no_worker_serves_is_not_attempted(heisen, plant):
    daemon = heisen.serve({"projects": {"default": plant().project}})
    daemon.worker("one")
    cluster = daemon.report(FAILURE, platform="windows-arm64")
    wait_for(lambda: "not attempted: no worker serves windows-arm64" in heisen.run("show", cluster).stdout)


@pytest.mark.parametrize("origin", [{"pull_request": "true"}, {"backfill": "true"}, {"branch": "topic"}])
def test_some_failures_start_no_hunt(heisen, plant, origin):
    daemon = heisen.serve({"projects": {"default": plant().project}})
    daemon.report(OTHER_FAILURE, **origin)
    hunted = daemon.report(FAILURE)
    assert wait_for(lambda: heisen.sql("SELECT cluster_id FROM hunts")) == [(hunted,)]
    assert heisen.sql("SELECT id FROM clusters WHERE unhunted_failure_id IS NOT NULL") == []


def test_a_commit_that_is_on_no_configured_branch_is_never_built(heisen, plant):
    planted = plant()
    git(planted.path, "checkout", "-q", "-b", "fork")
    git(planted.path, "commit", "-q", "--allow-empty", "-m", "From a stranger")
    daemon = heisen.serve({"projects": {"default": planted.project}})
    daemon.worker("one")
    (hunt,) = daemon.wait_for_hunts(daemon.report(FAILURE, commit=git(planted.path, "rev-parse", "HEAD")))["hunts"]
    assert hunt["state"] == "failed" and "none of the project's branches" in hunt["note"]
    assert planted.builds() == 0


def test_a_hunt_can_be_cancelled_resumed_and_extended(heisen, plant):
    planted = plant(commits=100)
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"automatic": False}}}})
    env = daemon.client_env
    hunt = heisen.json("hunt", daemon.report(FAILURE), "--detach", "--budget", "1ms", env=env)["id"]
    assert heisen.json("hunt", "--cancel", hunt, env=env)["state"] == "cancelled"

    daemon.worker("one")
    assert heisen.json("hunt", "--resume", hunt, env=env)["verdict"] in ("inconclusive", "not-reproduced")
    extended = heisen.json("hunt", "--resume", hunt, "--budget", "1h", env=env)
    assert (extended["culprit"], extended["runs"]) == (planted.culprit, planted.runs())


def test_the_fleet_verifies_a_fix_and_finds_it(heisen, plant):
    planted = plant(culprit=3, fixed=17)
    daemon = heisen.serve({"projects": {"default": planted.project}})
    daemon.worker("one")
    cluster = daemon.report(FAILURE, commit=planted.commits[9])
    daemon.wait_for_hunts(cluster)
    assert heisen.json("verify", cluster, "--gate", env=daemon.client_env)["verdict"] == "fixed"
    assert heisen.json("hunt", cluster, "--fixed", "main", env=daemon.client_env)["commits"] == [planted.commits[17]]


def test_a_request_joins_a_running_hunt_unless_that_may_be_of_an_older_tip(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"automatic": False}}}})
    cluster = daemon.report(FAILURE, commit=planted.commits[-2])
    hunts = [daemon.call("POST", f"/clusters/{cluster}/hunts", goal=goal)["id"] for goal in ["verify", "culprit"] * 2]
    assert hunts[0] != hunts[2] and hunts[1] == hunts[3]


def test_a_spent_daily_budget_holds_automatic_hunts_but_not_peoples(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"daily_budget": "0s"}}}})
    daemon.worker("one")
    cluster = daemon.report(FAILURE)
    wait_for(lambda: "daily budget is spent" in heisen.run("show", cluster).stdout)
    assert heisen.json("hunt", cluster, env=daemon.client_env)["culprit"] == planted.culprit


def test_files_that_a_failed_run_leaves_come_back(heisen, plant):
    planted = plant()
    project = planted.project | {"test": "./test.sh || { printf 'memory\\377' > core.1; exit 134; }",
                                 "collect": "core.*"}
    daemon = heisen.serve({"projects": {"default": project}})
    daemon.worker("one")
    file = daemon.wait_for_hunts(daemon.report(FAILURE))["hunts"][0]["files"][0]
    assert (file["name"], file["size"]) == ("core.1", 7)
    assert heisen.json("fetch", file["id"], env=daemon.client_env) == {"base64": "bWVtb3J5/w=="}


@pytest.mark.parametrize("uploaded", ["log", "result file"])
def test_a_failure_that_is_both_printed_and_filed_has_one_cluster(heisen, plant, uploaded):
    log = "com.shop.TillTest > counts FAILED\n    java.lang.AssertionError at TillTest.java:9\n"
    result = ('<testsuite><testcase classname="com.shop.TillTest" name="counts"><failure>'
              'java.lang.IllegalStateException: the drawer is open\n\tat com.shop.Till.count(Till.java:9)'
              '</failure></testcase></testsuite>')
    planted = plant(failure=log, changes={0: {"result.template": result}})
    project = planted.project | {"test": "./test.sh || { cp result.template result.xml; exit 1; }", "collect": "*.xml"}
    daemon = heisen.serve({"projects": {"default": project}})
    daemon.worker("one")
    (hunt,) = daemon.wait_for_hunts(daemon.report(log if uploaded == "log" else result))["hunts"]
    assert hunt["culprit"] == planted.culprit and heisen.sql("SELECT count(*) FROM clusters") == [(1,)]
    assert heisen.json(*shlex.split(hunt["command"])[1:], cwd=planted.path)["hits"] > 0


def test_each_of_two_bugs_in_one_test_gets_a_rate(heisen, plant):
    planted = plant(on_pass='[ $((turn % 4)) -lt 2 ] || { cat other; exit 134; }',
                    changes={0: {"other": OTHER_FAILURE + "\n"}})
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"automatic": False}}}})
    daemon.worker("one")
    for failure in (FAILURE, OTHER_FAILURE):
        hunt = daemon.call("POST", f"/clusters/{daemon.report(failure)}/hunts", goal="reproduce")
        assert daemon.wait_for_hunts(hunt["cluster"])["rates"][0]["hits"] > 0


def test_following_a_hunt_rides_out_a_restart(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"automatic": False}}}})
    following = heisen.start("heisen", "hunt", daemon.report(FAILURE), env=daemon.client_env)
    following.wait_for_output("no worker serves")
    daemon.process.kill()
    following.wait_for_output("waiting for the daemon")
    daemon.start()
    daemon.worker("one")
    following.wait_for_output(planted.culprit)


def test_a_hunt_starts_from_the_latest_failure_after_a_backfill(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"projects": {"default": planted.project}})
    for commit, ran_at in (planted.bad, 1_700_000_000), (planted.culprit, 1_600_000_000):
        cluster = daemon.report(FAILURE, commit=commit, ran_at=ran_at, backfill="true")
    daemon.call("POST", f"/clusters/{cluster}/hunts")
    assert heisen.sql("SELECT spec ->> 'new' FROM hunts") == [(planted.bad,)]
