"""Owners, commands in comments and webhooks, against loopback services."""

import hmac
import json

import pytest
from support.fake_service import DROP, FakeService, Reply
from support.fake_tracker import Bot, FakeTracker, assertion
from support.planted import FAILURE, write_history
from support.programs import wait_for

JAVA = """java.lang.IllegalStateException: closed
\tat app//org.example.net.Pool.lambda$take$0(Pool.java:41)
\tat org.example.net.PoolTest.takes(PoolTest.java:9)
"""
CODEOWNERS = "/src/ @gone @ben @acme/core\n**/example/net/ @ada\n**/example/db/ @ben\n/tests/ @acme/qa\n/b/ @acme/b\n"
FILES = ["src/queue.c", "lib/main/java/org/example/net/Pool.java", "lib/main/java/org/example/db/Pool.java",
         "tests/test_cart.py", "tests/twice.c", "b/twice.c"]


@pytest.fixture
def bot(heisen):
    with FakeTracker() as tracker:
        yield Bot(heisen, tracker)


def answers(bot, number=1):
    return [text.split("\n")[0] for text in bot.tracker.comments[number] if "heisen:news" in text]


def test_an_issue_reaches_the_owners_of_its_file_or_its_test(bot, heisen):
    path = heisen.home / "repository"
    write_history(path, [{name: "" for name in FILES} | {".github/CODEOWNERS": CODEOWNERS, "CODEOWNERS": "* @ada\n"}])
    project = {"repository": str(path), "hunts": {"automatic": False}}
    rules = [{"match": {"file": "example/net/"}, "labels": "area-net"}, {"match": {"file": "/jit/"}, "labels": "jit"}]
    bot.configure(project, rules=rules, assignees="ada")
    clusters = [bot.fail(FAILURE.replace("src/", "/home/ci/work/src/")), bot.fail(JAVA, "--failed"),
                bot.fail(assertion("elsewhere"), "--test", "tests/test_cart.py::test_adds"),
                bot.fail(assertion("twice").replace("src/", ""))]
    bot.round()
    shown = [heisen.json("show", cluster) for cluster in clusters]
    assert [cluster["owners"] for cluster in shown] == [["@gone", "@ben", "@acme/core"], ["@ada"], ["@acme/qa"], []]
    queue, pool = [cluster["issue"]["number"] for cluster in shown[:2]]
    assert "`src/queue.c` belongs to @gone @ben @acme/core" in bot.tracker.issues[queue]["body"]
    assert bot.tracker.issues[queue]["assignees"] == ["ada", "ben"]
    assert bot.tracker.label_names(pool) == ["flaky-test", "area-net"] and not any(bot.tracker.comments.values())
    findings = heisen.json("doctor", status=None)["findings"]
    assert [finding["text"][:13] for finding in findings if finding["subject"] == "routing"] == ["triage rule 2"]

    # A new rule applies at the next event, and what a person took off stays off.
    bot.tracker.edit(pool, labels=["flaky-test"])
    bot.configure(project, rules=[*rules, {"match": {"signature": "Pool"}, "labels": "pools"}])
    heisen.run("quarantine", clusters[1], "--reason", "flaky")
    bot.round()
    assert bot.tracker.label_names(pool) == ["flaky-test", "pools"]

    bot.tracker.route("POST", ".*/labels", Reply(500))
    bot.configure(project, labels=["flaky-test", "more"])
    heisen.run("quarantine", "--off", clusters[1])
    for status in 1, 1, 1, 0:
        bot.round(status=status)
        bot.let_time_pass()


@pytest.mark.parametrize("period, label", [(1, "failing-test"), (2, "flaky-test")])
def test_a_proof_tells_the_author_and_says_whether_it_is_flaky(bot, heisen, plant, period, label):
    planted = plant(commits=4, culprit=2, period=period)
    bot.tracker.commit_authors[planted.culprit] = "ben"
    bot.configure(planted.project | {"hunts": {"automatic": False, "measure_runs": 20}})
    cluster = bot.fail(FAILURE, "--commit", planted.bad, "--branch", "main")
    bot.round()
    bot.tracker.comment(1, "/heisen hunt")
    bot.round()
    assert not bot.tracker.seen("GET", ".*/commits")
    daemon = heisen.serve(bot.config)
    daemon.worker("one")
    daemon.wait_for_hunts(cluster)
    bot.round()
    assert not bot.round()
    assert [answer[:15] for answer in answers(bot)] == ["@ada Hunt 1 is ", "**Hunt 1 has en", "**Culprit found"]
    assert "".join(bot.tracker.comments[1]).count("@ben, you are the author") == 1
    assert bot.tracker.label_names(1) == [label]

    daemon.process.stop()
    heisen.env["HEISEN_DB"] = str(heisen.home / "another.db")
    bot.fail(FAILURE)
    assert "found" in bot.round() and len(bot.tracker.issues) == 1
    bot.round()
    assert not heisen.json("hunts")["hunts"], "a command that was answered does not run in a new database"


def test_each_command_is_answered_once_and_only_a_writer_is_obeyed(bot, heisen):
    tracker, cluster = bot.tracker, bot.fail(FAILURE)
    bot.round()
    tracker.comment(1, "/heisen mute", by="eve", association="MEMBER")
    for text in "> /heisen mute\n\nNo.", "/heisen dance", "/heisen quarantine 3d blocks @everyone":
        tracker.comment(1, text, by="ben")
    tracker.fault("GET", ".*/ben/permission", Reply(502))
    tracker.fault("POST", ".*/comments", DROP, applied=True)
    for status in 1, 1, 0:
        bot.round(status=status)
        bot.let_time_pass()
    refusal, usage, done = answers(bot)
    assert "@eve" in refusal and "write access" in refusal and "expected /heisen hunt" in usage
    assert done.startswith("@ben **Quarantined**")
    shown = heisen.json("show", cluster)
    quarantine = shown["quarantine"]
    assert not shown["muted"] and (quarantine["by"], quarantine["reason"]) == ("ben", "blocks @everyone")
    assert round((quarantine["expires_at"] - quarantine["created_at"]) / 86400) == 3

    for index in 1, 3:
        tracker.authors[1, f"/heisen mute {index}"] = tracker.authors[1, tracker.comments[1][index]]
        tracker.comments[1][index] = f"/heisen mute {index}"
    tracker.comment(1, "/heisen unquarantine")
    bot.round()
    shown = heisen.json("show", cluster)
    assert len(answers(bot)) == 4 and not shown["muted"] and not shown["quarantine"]

    tracker.fault("GET", ".*/permission", Reply(403, {"message": "Only for administrators"}))
    tracker.comment(1, "/heisen mute")
    for attempt in range(15):
        tracker.comment(1, f"/heisen mute {attempt}", by="eve")
    bot.round()
    assert "does not let heisen's token ask" in answers(bot)[4] and not heisen.json("show", cluster)["muted"]
    assert len(answers(bot)) == 3 + 10


def test_webhooks_are_signed_escaped_and_outlast_faults_and_restarts(heisen):
    with FakeService() as receiver:
        receiver.route("POST", ".*", "ok")
        heisen.env |= {"CHAT": receiver.url + "/chat/a-secret-path", "BOARD": receiver.url + "/board", "KEY": "a key"}
        webhooks = {"chat": {"url_env": "CHAT", "format": "slack"},
                    "board": {"url_env": "BOARD", "secret_env": "KEY", "events": ["cluster-created", "quarantined"]},
                    "unsigned": {"url_env": "BOARD"}}
        heisen.ingest(assertion("earlier"))
        receiver.fault("POST", "/board", Reply(429, "", {"Retry-After": 3600}))
        receiver.fault("POST", "/chat/.*", Reply(404, "no_service"))
        daemon = heisen.serve({"projects": {"default": {"webhooks": webhooks}}})
        daemon.report(FAILURE, project="other")
        cluster = daemon.report(FAILURE)
        daemon.call("POST", "/quarantines", cluster=cluster, reason="<!channel> `@all` & <http://a|b> --token MadeUp")
        wait_for(lambda: len(receiver.seen("POST", "/chat/.*")) == 2, "a second try")
        text = receiver.seen("POST", "/chat/.*")[1].json["text"]
        assert text.startswith("*Quarantined* in `default`") and "&lt;!channel&gt; '@\u200ball' &amp;" in text
        assert "<" not in text and "MadeUp" not in text

        findings = [f["text"] for f in daemon.call("POST", "/doctor")["findings"] if f["subject"] == "webhooks"]
        assert "status 429" in findings[1] and "secret_env" in findings[2]
        daemon.process.kill()
        assert "a-secret-path" not in daemon.process.output()
        heisen.sql("UPDATE webhooks SET not_before_ms = 0")
        daemon.start()
        wait_for(lambda: len(receiver.seen("POST", "/board")) == 3, "the events that were held up")
    first, again, second = receiver.seen("POST", "/board")
    assert first.headers["X-Heisen-Delivery"] == again.headers["X-Heisen-Delivery"]
    for request, kind in (again, "cluster-created"), (second, "quarantined"):
        digest = hmac.new(b"a key", request.body, "sha256").hexdigest()
        assert request.headers["X-Heisen-Signature-256"] == f"sha256={digest}"
        assert (json.loads(request.body)["kind"], request.json["cluster"]["id"]) == (kind, cluster)
