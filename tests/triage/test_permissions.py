"""Signing in as a GitHub App, and what is said when a right is missing."""

import pytest
from support import fake_ci, fake_tracker
from support.fake_app import FakeApp
from support.fake_ci import HOUR, TOKEN_ENV, FakeGitHub, ago
from support.fake_service import Reply
from support.fake_tracker import Bot, FakeTracker, assertion
from support.polling import Polled, crash
from support.programs import wait_for
from test_github_description import Description

ALL = {"issues": "write", "pull_requests": "read", "contents": "write"}


@pytest.fixture
def tracker():
    with FakeTracker() as service:
        yield service


@pytest.fixture
def app(heisen, tracker):
    return FakeApp(tracker, heisen.home, "/api/v3", "acme/widget", fake_tracker.TOKEN, ALL)


def findings(heisen, *arguments, **options):
    return "\n".join(f["text"] for f in heisen.json("doctor", *arguments, status=None, **options)["findings"])


def test_a_daemon_keeps_its_token_until_that_is_refused(heisen, tracker, app):
    bot = Bot(heisen, tracker)
    bot.configure(automatic=True, interval="50ms")
    bot.fail(assertion("queue"))
    heisen.serve(bot.config)
    wait_for(lambda: tracker.issues and len(tracker.seen("GET", tracker.path)) > 4)
    assert len(tracker.seen("POST", app.grant)) == 1
    tracker.fault("POST", tracker.path, Reply(401, {"message": "Bad credentials"}))
    bot.fail(assertion("stack"))
    wait_for(lambda: len(tracker.issues) == 2)
    assert len(tracker.seen("POST", app.grant)) == 2
    description = Description("api.github.com")
    assert {description.check(request) for request in tracker.seen(".*", f"{app.grant}|{app.installation}")} == {
        "apps/get-repo-installation", "apps/create-installation-access-token"}


def test_what_an_app_lacks_is_logged_and_shown_by_doctor(heisen, tracker, app):
    bot = Bot(heisen, tracker)
    assert "lacks permissions" not in findings(heisen)
    app.permissions = {"issues": "read", "contents": "read"}
    bot.fail(assertion("queue"))
    assert "issues:write, pull_requests:read\n" in heisen.run("triage").stderr
    assert "lacks permissions: issues:write, pull_requests:read" in findings(heisen)


def test_an_app_that_was_uninstalled_loses_no_issue(heisen, tracker, app):
    bot = Bot(heisen, tracker)
    bot.fail(assertion("queue"))
    bot.round()
    tracker.route("GET", app.installation, Reply(404, {"message": "Not Found"}))
    assert "not installed on acme/widget" in heisen.run("triage", status=1).stderr
    assert heisen.sql("SELECT state FROM issues") == [("open",)]


@pytest.mark.parametrize("change, message", [
    ({"app_key_file": "heisen.yaml"}, "not an RSA private key"), ({"token_env": "TRACKER_TOKEN"}, "not both"),
    ({"app_key_file": "missing"}, "cannot read the file"), ({"kind": "gitea"}, "only for GitHub"),
    ({"app_id": "Iv23another"}, "HTTP 401")])
def test_a_mistake_in_an_apps_settings_is_named(heisen, tracker, app, change, message):
    Bot(heisen, tracker).configure(tracker=change)
    assert message in findings(heisen)


def test_a_source_signs_in_and_reports_a_refusal(heisen):
    with FakeGitHub() as github:
        FakeApp(github, heisen.home, "", "acme/app", fake_ci.TOKEN, {"actions": "read"})
        github.cancelled_job(github.fail(crash(), ago(HOUR)), "slow", ago(HOUR), "")
        github.route("GET", ".*/annotations", Reply(403, {"message": "Resource not accessible by integration"},
                                                    {"X-Accepted-GitHub-Permissions": "checks=read"}))
        polled = Polled(heisen, github)
        assert "permission checks=read" in heisen.run("sources", "--config", polled.path, "poll", env=TOKEN_ENV).stderr
        assert polled.failures("s.kind") == ["c-assert"]
        shown = findings(heisen, "--config", polled.path)
        assert "lacks permissions: checks:read" in shown and "permission checks=read" in shown


def test_dropped_labels_are_reported_until_they_hold(heisen, tracker):
    bot = Bot(heisen, tracker)
    tracker.may_label = False
    bot.fail(assertion("queue"))
    assert "#1 did not get the label 'flaky-test'" in heisen.run("triage").stderr
    bot.round()
    assert "did not get the label" in findings(heisen)
    tracker.may_label = True
    bot.fail(assertion("stack"))
    bot.round()
    assert "did not get the label" not in findings(heisen)


def test_a_closing_that_may_not_be_read_is_reported(heisen, tracker):
    bot = Bot(heisen, tracker)
    bot.fail(assertion("queue"))
    bot.round()
    tracker.edit(1, state="closed")
    tracker.route("POST", "/api/graphql", {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible"}]})
    assert "cannot read what closed #1" in heisen.run("triage").stderr
    assert "Resource not accessible" in findings(heisen)
    assert heisen.sql("SELECT state FROM issues") == [("fixed",)]


def test_posting_too_quickly_pauses_the_bot_and_keeps_the_assignees(heisen, tracker):
    bot = Bot(heisen, tracker)
    bot.configure(assignees="ada")
    bot.fail(assertion("queue"))
    tracker.fault("POST", tracker.path, Reply(422, {"message": "Validation Failed", "errors": [
        {"resource": "Issue", "code": "abuse", "field": "base", "message": "was submitted too quickly"}]}))
    bot.round(status=1)
    assert not tracker.issues
    bot.let_time_pass()
    bot.round()
    assert tracker.issues[1]["assignees"] == ["ada"]
