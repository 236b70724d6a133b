"""Nothing is posted twice, whatever the tracker does."""

import time

import pytest
from support.fake_service import DROP, FakeService, Reply
from support.fake_tracker import TOKEN, Bot, FakeTracker, assertion

UNCLEAR = {"dropped": DROP, "5xx": Reply(502, "<html>"), "empty": Reply(201), "no-issue": Reply(201, {})}


@pytest.fixture(params=["github", "gitea"])
def bot(heisen, request):
    with FakeTracker(request.param) as tracker:
        bot = Bot(heisen, tracker)
        bot.cluster = bot.fail(assertion("queue"))
        yield bot


def pause_s(bot):
    return bot.heisen.sql("SELECT not_before_ms FROM trackers")[0][0] / 1000 - bot.tracker.requests[-1].time


@pytest.mark.parametrize("reply", UNCLEAR)
def test_an_issue_whose_reply_was_lost_is_found(bot, reply):
    tracker = bot.tracker
    tracker.fault("POST", tracker.path, UNCLEAR[reply], applied=True)
    tracker.unlisted = {1}
    bot.round(status=1)
    tracker.edit(1, labels=[])
    for _ in range(5):
        tracker.add()
    bot.let_time_pass(10)
    assert bot.round() == ["waiting"]
    tracker.unlisted = set()
    assert bot.round() == ["found"] and len(tracker.seen("POST", tracker.path)) == 1


def test_a_request_that_never_arrived_is_sent_again_later(bot):
    bot.tracker.fault("POST", bot.tracker.path, DROP)
    bot.round(status=1)
    bot.let_time_pass()
    assert bot.round() == ["file"] and len(bot.tracker.issues) == 1


@pytest.mark.parametrize("reply", [Reply(200, []), Reply(200), Reply(200, {}), Reply(200, '[{"number": 1')])
def test_an_empty_list_is_not_believed(bot, reply):
    bot.round()
    bot.fail(assertion("stack"))
    bot.tracker.fault("POST", bot.tracker.path, DROP, applied=True)
    bot.round(status=1)
    bot.let_time_pass()
    bot.tracker.fault("GET", bot.tracker.path, reply, times=2)
    bot.round(status=1)
    assert len(bot.tracker.issues) == 2


def test_a_new_database_finds_the_old_issues(bot):
    bot.round()
    bot.heisen.env["HEISEN_DB"] += ".new"
    bot.fail(assertion("queue"))
    assert bot.round()[0] == "found" and len(bot.tracker.issues) == 1


def test_a_comment_whose_reply_was_lost_is_not_repeated(bot):
    bot.round()
    theirs = bot.tracker.add()
    for _ in range(3):
        bot.tracker.comment(1, "Chatter")
    bot.heisen.run("link", bot.cluster, theirs)
    bot.tracker.fault("POST", ".*/comments", DROP, applied=True)
    bot.round(status=1)
    bot.let_time_pass()
    assert bot.round() == ["update"] and len(bot.tracker.comments[1]) == 4


@pytest.mark.parametrize("reply, least_s, most_s", [
    (lambda request: Reply(429, headers={"Retry-After": 120}), 120, 120),
    (lambda request: Reply(403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1_000_000_300,
                                         "Date": "Sun, 09 Sep 2001 01:46:40 GMT"}), 300, 300),
    (lambda request: Reply(403, {"message": "You have exceeded a secondary rate limit"}), 60, 75),
    (lambda request: Reply(429), 60, 75),
], ids=["retry-after", "reset", "secondary", "bare"])
def test_rate_limits_are_honoured_across_restarts(bot, reply, least_s, most_s):
    bot.tracker.fault("POST", bot.tracker.path, reply)
    bot.round(status=1)
    ended, calls = time.time(), len(bot.tracker.requests)
    assert least_s - 0.01 <= pause_s(bot) <= most_s + ended - bot.tracker.requests[-1].time
    assert "leaving the tracker alone" in bot.heisen.run("triage", status=1).stderr
    assert len(bot.tracker.requests) == calls
    bot.let_time_pass(most_s + 1)
    assert bot.round() == ["file"]


def test_faults_in_a_row_bring_longer_pauses(bot):
    bot.tracker.fault("GET", ".*", Reply(503), times=4)
    for least_s in (1, 2, 4, 8):
        bot.round(status=1)
        assert pause_s(bot) >= least_s - 0.01
        bot.let_time_pass()
    assert bot.round() == ["file"]


def test_one_refusal_holds_up_no_other_issue(bot):
    bot.fail(assertion("stack"))
    bot.tracker.fault("POST", bot.tracker.path, Reply(403, {"message": f"Not accessible by {TOKEN}"}))
    assert bot.round(status=1) == ["refused", "file"]
    assert "HTTP 403: Not accessible" in bot.reply["posts"][0]["problem"] and TOKEN not in str(bot.reply)
    assert bot.round() == ["file"]


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_renamed_repository_is_followed(bot, status):
    bot.configure(tracker={"repository": "acme/old"})
    bot.tracker.route(".*", ".*/acme/old/.*",
                      lambda request: Reply(status, headers={"Location": request.target.replace("/old/", "/widget/")}))
    assert bot.round() == ["file"] and len(bot.tracker.issues) == 1


def test_the_token_never_leaves_the_origin(bot):
    tracker = bot.tracker
    with FakeService() as other:
        other.route(".*", ".*", [])
        tracker.fault("GET", tracker.path, Reply(200, [], {"Link": f'<{other.url}/issues?page=2>; rel="next"'}))
        tracker.fault("GET", tracker.path, Reply(302, headers={"Location": other.url + "/moved"}))
        tracker.fault("POST", tracker.path, Reply(307, headers={"Location": other.url + "/moved"}))
        assert bot.round(status=1) == ["refused"]
        assert tracker.requests[1].query == {"page": "2"}
        assert [(request.method, request.headers["Authorization"]) for request in other.requests] == [("GET", None)]


def test_a_redirect_loop_ends(bot):
    bot.tracker.route("GET", ".*", lambda request: Reply(302, headers={"Location": request.target}))
    assert "redirects more than" in bot.heisen.run("triage", status=1).stderr


def test_tokens_come_from_a_variable_or_a_file(bot):
    assert "HTTP 401" in bot.heisen.run("triage", status=1, env={"TRACKER_TOKEN": "wrong"}).stderr
    assert "token_env" in bot.heisen.run("triage", status=1, env={"TRACKER_TOKEN": ""}).stderr
    (bot.heisen.home / "token").write_text(f"\ufeff{TOKEN}\r\n")
    del bot.tracker.settings["token_env"]
    bot.configure(tracker={"token_file": "token"})
    assert bot.round() == ["file"]
