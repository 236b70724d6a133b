"""What every source must do, whichever service it polls."""

import random
import signal
import threading

import pytest
from support.fake_ci import COMMIT, DAY, HOUR, TOKEN, FakeAzure, FakeGitHub, FakeJenkins, ago
from support.fake_service import DROP, Reply
from support.openapi import Api
from support.polling import Polled, crash
from support.programs import PATIENCE_S, wait_for


@pytest.fixture(params=[FakeGitHub, FakeAzure, FakeJenkins], ids=lambda fake: fake.kind)
def ci(request):
    with request.param() as service:
        yield service


@pytest.fixture
def polled(heisen, ci):
    return Polled(heisen, ci)


def test_a_failure_is_stored_once_with_its_origin(polled, ci):
    at = ago(HOUR)
    ci.fail(crash(), at)
    source = polled.poll()
    assert (source["runs"], source["waiting"], source["skipped"], source["error"]) == (1, 0, 0, None)
    polled.poll()
    polled.command("backfill", "--since", "3d")
    assert polled.failures("r.commit_id, r.branch, r.attempt, r.created_at, r.pull_request, s.cluster_id") == [
        (COMMIT, "main", 1, at, 0, polled.heisen.ingest(crash(), "--project", "app", "--db", "other.db"))]
    assert polled.failures("r.url")[0].startswith(ci.url)
    assert len(ci.seen("GET", ci.log)) == 1
    assert "1 read, 0 waiting" in polled.heisen.run("sources", "--config", polled.path).stdout
    assert not list(polled.heisen.home.glob("**/download-*"))


def test_only_what_finished_before_the_source_was_configured_is_backfill(polled, ci):
    ci.fail(crash("ancient"), ago(40 * DAY))
    ci.fail(crash("old"), ago(3 * DAY))
    polled.poll()
    polled.pass_time(HOUR)
    ci.fail(crash("live"), ago(60))
    polled.poll()
    assert polled.failures("r.backfill") == [0, 1]
    polled.command("backfill", "--since", "41d")
    assert polled.failures("r.backfill") == [0, 1, 1]


def test_a_long_stop_leaves_no_gap(polled, ci):
    polled.poll()
    polled.pass_time(50 * DAY)
    for age in (49 * DAY, 3 * DAY, 7 * HOUR, 60):
        ci.fail(crash(), ago(age))
    polled.poll()
    assert polled.failures("r.backfill") == [0] * 4


def test_every_page_is_read(polled, ci):
    ci.page_size = 7
    for index in range(115):
        ci.fail(crash(), ago(HOUR + index // 3))
    polled.poll()
    assert len(set(polled.failures())) == len(polled.failures()) == 115


TROUBLES = {
    "forbidden": Reply(403, {"message": f"Not for {TOKEN}"}),
    "limited": Reply(429, headers={"Retry-After": 3600}),
    "broken": Reply(503),
    "empty": Reply(200),
    "no content": Reply(204),
    "sign-in page": Reply(203, "<html>Error: sign in</html>", {"Content-Type": "text/html; charset=utf-8"}),
    "endless redirect": lambda request, *groups: Reply(302, headers={"Location": request.target}),
    "dropped": DROP,
}


@pytest.mark.parametrize("place", ["listing", "log"])
def test_trouble_is_shown_and_loses_nothing(polled, ci, place):
    ci.fail(crash(), ago(HOUR))
    for name, trouble in TROUBLES.items():
        ci.fault("GET", getattr(ci, place), trouble, times=10)
        assert TOKEN not in polled.poll(status=1)["error"], name
        assert not polled.failures(), name
        ci.faults.clear()
        polled.pass_time(0)
    source = polled.poll()
    assert (source["waiting"], source["skipped"], source["error"]) == (0, 0, None)
    assert len(polled.failures()) == 1


def test_a_rate_limit_is_kept_across_restarts(polled, ci):
    ci.fault("GET", ci.listing, Reply(403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": ago(-HOUR)}))
    assert polled.poll(status=1)["paused_until"] > ago(-HOUR // 2)
    assert polled.poll(status=1)["paused_until"]
    assert len(ci.requests) == 1


def test_the_token_follows_no_redirect_to_another_origin(polled, ci):
    ci.fail(crash("replaced"), ago(HOUR))
    ci.fault("GET", ci.log, ci.stored(crash()))
    polled.poll()
    assert "size > 0" in polled.failures("s.line")[0]
    (request,) = ci.storage.requests
    assert "Authorization" not in request.headers


@pytest.mark.parametrize("answer, why", [
    (Reply(410), "HTTP 410"),
    (Reply(200, bytes(range(256)) * 8), "binary data"),
    (Reply(200, "line\n" * 300_000), "is over"),
], ids=["expired", "binary", "large"])
def test_a_hopeless_file_is_skipped_and_a_backfill_tries_it_again(heisen, ci, answer, why):
    polled = Polled(heisen, ci, max_file_mib=1)
    ci.fail(crash(), ago(2 * HOUR))
    ci.fail(crash(), ago(HOUR))
    ci.fault("GET", ci.log, answer)
    source = polled.poll()
    assert (source["waiting"], source["skipped"], len(polled.failures())) == (0, 1, 1)
    assert why in source["last_skipped"][0]["why"]
    assert polled.command("backfill", "--since", "1d")["skipped"] == 0
    assert len(polled.failures()) == 2


def test_a_log_that_is_not_there_yet_is_waited_for_and_at_last_given_up(polled, ci):
    ci.fail(crash(), ago(5))
    ci.fault("GET", ci.log, Reply(404), times=100)
    assert polled.poll(status=1)["waiting"] == 1
    polled.heisen.sql("UPDATE source_runs SET tries = 8")
    source = polled.poll()
    assert (source["waiting"], source["skipped"]) == (0, 1)


def test_kills_lose_nothing_and_double_nothing(polled, ci):
    for index in range(24):
        ci.fail(crash(), ago(HOUR + index))
    daemon = polled.serve()
    for count in sorted(random.Random(7).sample(range(1, 20), 3)):
        wait_for(lambda: len(ci.seen("GET", ci.log)) >= count)
        daemon.process.kill()
        daemon.start()
    wait_for(lambda: Api(daemon).get("/sources")["sources"][0].items() >= {"runs": 24, "waiting": 0}.items())
    # As after a kill between storing a report and noting that.
    polled.heisen.sql("DELETE FROM source_files")
    polled.heisen.sql("UPDATE source_runs SET waiting = 1")
    polled.heisen.run("sources", "poll", env=daemon.client_env)
    assert len(set(polled.failures())) == len(polled.failures()) == 24


def test_the_daemon_stops_in_the_middle_of_a_request(polled, ci):
    ci.fail(crash(), ago(HOUR))
    released = threading.Event()
    ci.fault("GET", ci.log, lambda request, *groups: released.wait(PATIENCE_S) and DROP)
    daemon = polled.serve()
    wait_for(lambda: ci.seen("GET", ci.log))
    assert daemon.process.stop(signal.SIGTERM) == 0
    released.set()
    daemon.start()
    wait_for(polled.failures)


def test_tokens_see_and_poll_only_what_they_may(heisen):
    with FakeGitHub() as ci:
        api = Api(Polled(heisen, ci).serve())
        assert api.get("/sources", token=heisen.token("read", "--project", "other")) == {"sources": []}
        api.call("POST", "/sources/poll", token=heisen.token("read"), status=403)
        api.call("POST", "/sources/poll", source="gitlab", status=404)
        api.call("POST", "/sources/poll", since="2999-01-01", status=400)
        assert api.call("POST", "/sources/poll", source="acme")["sources"][0]["polling"]


def test_mistakes_in_the_settings_are_named(heisen):
    with FakeGitHub() as ci:
        assert "token_env names is not set" in Polled(heisen, ci, token_env="UNSET").poll(status=1)["error"]
        assert not ci.requests
        path = Polled(heisen, ci, repository="app").path
        assert "expected OWNER/NAME" in heisen.run("sources", "--config", path, status=1).stderr
        heisen.run("sources", "backfill", status=2)
