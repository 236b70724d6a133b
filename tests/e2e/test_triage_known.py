""".NET Known Issues, read and written."""

import gzip
import json
import re

import pytest
from support.fake_service import DROP
from support.fake_tracker import Bot, FakeTracker, assertion

FAR = "an unremarkable line\n" * 2000


@pytest.fixture
def bot(heisen):
    with FakeTracker() as tracker:
        yield Bot(heisen, tracker)


def known(bot, **rule):
    return bot.tracker.add(body=f"## Error Message\r\n```json\r\n{json.dumps(rule)}\r\n```",
                           labels=["Known Build Error"])


def links(bot):
    return dict(bot.heisen.sql("SELECT cluster_id, number FROM cluster_issues WHERE origin = 'known'"))


def test_stored_failures_are_linked_and_merged(bot):
    clusters = {bot.fail(assertion(name)) for name in ("queue", "quota")}
    bot.fail(assertion("stack"))
    number, wrong = known(bot, ErrorPattern=r"ASSERTION `qu\w+->"), known(bot, ErrorPattern="(")
    bot.tracker.add(body=bot.tracker.issues[number]["body"].replace("qu", "st"))
    shown = bot.heisen.run("known-issues").stdout
    assert re.search(rf"Skipped \S+/{wrong}: its ErrorPattern is wrong", shown) and not bot.tracker.writes()
    (linked,) = links(bot)
    assert linked in clusters and len(bot.clusters()) == 2
    assert bot.round() == ["file"] and len(bot.tracker.writes()) == 1


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode()),
                                  lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_whole_logs_are_matched_at_ingest(bot, pack):
    known(bot, ErrorMessage=["second sign", "first sign"])
    known(bot, ErrorMessage="First Sign")
    known(bot, ErrorMessage="first sign", ExcludeConsoleLog=True)
    number = known(bot, ErrorMessage=["first sign", "second sign"])
    bot.configure(known_issues={"import": True})
    bot.round()
    log = bot.heisen.home / "console.1a2b.log"
    log.write_bytes(pack(f"{FAR}first sign\n{FAR}second sign\n{FAR}{assertion('queue')}"))
    bot.heisen.run("ingest", log)
    assert bot.round("--dry-run") == [] and bot.round() == ["link"] and list(links(bot).values()) == [number]


def test_a_match_claims_only_the_failure_that_it_is_about(bot):
    number = known(bot, ErrorMessage="queue->size")
    known(bot, ErrorMessage="far away")
    bot.heisen.run("known-issues")
    reply = bot.heisen.json("ingest", "-", input=FAR.join(["far away\n", assertion("queue"), assertion("stack")]))
    assert bot.round() == ["link", "file"] and links(bot) == {reply["failures"][0]["cluster"]: number}


def test_rules_follow_the_tracker(bot):
    bot.heisen.run("known-issues")
    closed, edited = known(bot, ErrorMessage="queue->size"), known(bot, ErrorMessage="nothing yet")
    bot.round()
    bot.tracker.edit(closed, state="closed")
    bot.tracker.edit(edited, body='```\n{"errormessage": "far away",}\n```')
    bot.round()
    bot.fail(assertion("queue"))
    stack = bot.fail("far away\n" + FAR + assertion("stack"))
    assert bot.round() == ["link", "file"] and links(bot) == {stack: edited}


def test_the_rule_of_a_deleted_issue_hides_nothing_more(bot):
    number = known(bot, ErrorMessage="->size")
    bot.heisen.run("known-issues")
    del bot.tracker.issues[number]
    bot.fail(assertion("queue"))
    assert bot.round() == ["link"] and bot.round() == []
    bot.fail(assertion("stack"))
    assert bot.round() == ["file"]


def test_the_block_that_is_written_tells_its_cluster_from_the_others(bot):
    bot.configure(known_issues={"write": True})
    bot.fail('```\n{"a": 1}\n```\n' + assertion("queue"))
    for file in ("left", "right"):
        bot.fail(assertion("stack").replace("src/stack", file))
    assert bot.round() == ["file"] * 3
    for issue in bot.tracker.issues.values():
        # The expression with which .NET's service finds the rule.
        block = re.search(r"```(json)?\s*({.*})\s*```", issue["body"], re.DOTALL)
        assert bool(block) == ("queue" in issue["title"]) == ({"name": "Known Build Error"} in issue["labels"])
        assert not block or json.loads(block[2])["ErrorMessage"] == "queue->size > 0"


def test_an_own_issue_whose_reply_was_lost_is_not_taken_for_a_persons(bot):
    bot.configure(known_issues={"import": True, "write": True})
    bot.fail(assertion("queue"))
    bot.tracker.fault("POST", bot.tracker.path, DROP, applied=True)
    bot.round(status=1)
    bot.let_time_pass()
    assert bot.round() == ["found"]
    bot.fail(assertion("queue"))
    assert bot.round() == ["update"] and bot.heisen.sql("SELECT number FROM known_issues") == [(1,)]
