"""Commits that the repository does not have."""

import pytest
from support.planted import FAILURE
from support.programs import wait_for

GONE = "ab" * 20


@pytest.mark.parametrize("command", [["ingest"], ["check", "--target", "main"]], ids=lambda words: words[0])
def test_a_name_that_cannot_be_resolved_is_refused(heisen, plant, command):
    done = heisen.run(*command, "--commit", "HAED", "-", input=FAILURE, cwd=plant().path, status=2)
    assert "'HAED' cannot be resolved" in done.stderr and not heisen.sql("SELECT * FROM reports")


def test_the_api_refuses_it_too(heisen):
    assert heisen.serve().request("POST", "/api/v1/reports", FAILURE, commit="HAED")[0] == 400
    assert not heisen.sql("SELECT * FROM reports")


def test_an_unknown_id_is_stored_with_a_warning(heisen, plant):
    done = heisen.run("ingest", "--commit", GONE, "-", input=FAILURE, cwd=plant().path)
    assert f"no commit {GONE}" in done.stderr and heisen.sql("SELECT commit_id FROM reports") == [(GONE,)]


def test_the_fleet_is_not_asked_for_what_the_users_head_does_not_reach(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"automatic": False}}}})
    for words in ["hunt", daemon.report(FAILURE), "--bad"], ["nightly", "--commit"]:
        done = heisen.run(*words, "HEAD~999", "--detach", env=daemon.client_env, cwd=planted.path, status=1)
        assert "not a commit" in done.stderr


def test_a_later_report_starts_the_hunt_that_a_missing_commit_could_not(heisen, plant):
    planted = plant()
    daemon = heisen.serve({"projects": {"default": planted.project}})
    daemon.worker("one")
    cluster = daemon.report(FAILURE, commit=GONE)
    assert [hunt["state"] for hunt in daemon.wait_for_hunts(cluster)["hunts"]] == ["failed"]
    daemon.report(FAILURE, commit=GONE, run="again")
    wait_for(lambda: not heisen.sql("SELECT 1 FROM clusters WHERE unhunted_failure_id"))
    daemon.report(FAILURE, commit=planted.bad)
    assert wait_for(lambda: daemon.call("GET", f"/clusters/{cluster}")["culprit"])["commit"] == planted.culprit
    assert heisen.sql("SELECT state FROM hunts ORDER BY id") == [("failed",), ("finished",)]


def test_a_missing_commit_does_not_hide_the_report_before_it(heisen, plant):
    planted = plant()
    for commit in planted.bad, GONE:
        cluster = heisen.ingest(FAILURE, "--commit", commit)
    daemon = heisen.serve({"projects": {"default": planted.project}})
    daemon.worker("one")
    assert wait_for(lambda: daemon.call("GET", f"/clusters/{cluster}")["culprit"])["commit"] == planted.culprit
