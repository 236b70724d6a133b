"""The bot against a real Gitea, behind a relay that loses replies."""

import html.parser
import http.client
import random
import re

import pytest
from outside import running_gitea
from support.fake_service import DROP, FakeService, Reply
from support.fake_tracker import Bot, assertion
from support.planted import FAILURE, git
from support.programs import wait_for


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture
def bot(heisen, gitea, request):
    def relay(call):
        headers = {name: call.headers[name] for name in ("Authorization", "Content-Type") if name in call.headers}
        status, body, answered = gitea.send(call.method, call.target, call.body, headers)
        return Reply(status, body, {"Link": answered["Link"]} if answered["Link"] else {})

    with FakeService() as service:
        service.route(".*", ".*", relay)
        repository = gitea.call("POST", "/user/repos", name=re.sub(r"\W", "_", request.node.name)[:60])["full_name"]
        service.settings = {"kind": "gitea", "url": service.url, "repository": repository, "token_env": "TRACKER_TOKEN",
                            "lag": "3s"}
        bot = Bot(heisen, service)
        heisen.env["TRACKER_TOKEN"] = gitea.token
        bot.repository, bot.path = repository, f"/repos/{repository}/issues"
        yield bot


def test_twenty_bugs_give_twenty_issues_and_one_comes_back(bot, gitea, plant):
    rng, relay, planted = random.Random(1), bot.tracker, plant(commits=6, culprit=2)
    project = planted.project | {"hunts": {"automatic": False}}
    settings = {"automatic": True, "interval": "100ms", "refresh": "1s", "threshold": 3, "daily_cap": 100}
    bot.configure(project, **settings)
    daemon = bot.heisen.serve(bot.config)

    def kill_daemon(request):
        daemon.process.kill()
        return DROP

    for answer, applied in [(DROP, True), (kill_daemon, True), (DROP, False), (Reply(502), True), (kill_daemon, False),
                            (Reply(201), True), (kill_daemon, True), (DROP, True)]:
        relay.fault("POST", ".*/issues", answer, applied=applied)
    relay.fault("PATCH", ".*", DROP, applied=True)
    relay.fault("PATCH", ".*", kill_daemon, applied=True)

    def revive():
        if daemon.process.popen.poll() is not None:
            daemon.start()
        return True

    def report(text, run, commit=planted.bad):
        def sent():
            try:
                return revive() and daemon.report(text, run=run, commit=commit, branch="main")
            except (OSError, http.client.HTTPException):
                return None
        return wait_for(sent, "the report to be taken")

    logs = 25 * ([FAILURE] + [assertion(f"part_{letter}") for letter in "abcdefghijklmnopqrs"])
    rng.shuffle(logs)
    for run, text in enumerate(logs):
        report(text, run)
        if run % 97 == 96:
            daemon.process.kill()

    def settled():
        issues = gitea.issues(bot.repository).values()
        return revive() and sum("25 failures" in issue["body"] for issue in issues) >= 20

    wait_for(settled, "every issue to count its failures")
    issues = gitea.issues(bot.repository)
    assert len(issues) == len({issue["title"] for issue in issues.values()}) == 20
    assert not [fault for fault in relay.faults if fault[0] == "POST"]
    assert all(issue["comments"] == 0 and issue["labels"][0]["name"] == "flaky-test" for issue in issues.values())

    def commit(version, period):
        (planted.path / "state").write_text(f"version={version} period={period} offset=0\n")
        git(planted.path, "commit", "-am", f"Version {version}")
        return git(planted.path, "rev-parse", "HEAD")

    (number,) = [number for number, issue in issues.items() if "queue" in issue["title"]]

    def comments():
        return [comment["body"] for comment in gitea.call("GET", f"{bot.path}/{number}/comments")]

    daemon.process.stop()
    relay.faults.clear()
    daemon.configure({"projects": {"default": bot.config["projects"]["default"] | {"hunts": {}}}})
    bot.heisen.sql("UPDATE clusters SET unhunted_failure_id = NULL")
    relay.fault("POST", ".*/comments", DROP, applied=True)
    relay.fault("POST", ".*/comments", DROP)
    fix = commit(6, period=0)
    gitea.call("PATCH", f"{bot.path}/{number}", state="closed")
    daemon.start()
    daemon.worker("worker")
    wait_for(comments, "the fix to be verified")
    assert "Fix verified" in comments()[0] and fix[:12] in comments()[0]

    report(FAILURE, "an old commit")
    regression = commit(7, period=2)
    report(FAILURE, "a new commit", regression)
    wait_for(lambda: any("came back" in comment for comment in comments()), "the failure to come back")
    assert gitea.call("GET", f"{bot.path}/{number}")["state"] == "open"
    assert [sum(words in comment for comment in comments()) for words in ("Fix verified", "came back")] == [1, 1]
    assert regression[:12] in next(comment for comment in comments() if "came back" in comment)
    assert len(gitea.issues(bot.repository)) == 20


def test_labels_and_comments_say_why_it_was_closed(bot, gitea):
    bot.configure(assignees="nobody-of-that-name")
    for name in ("queue", "stack", "heap"):
        bot.fail(assertion(name))
        assert bot.round() == ["file"]
    gitea.call("POST", f"{bot.path}/2/comments", body="Duplicate of #1")
    for number in (2, 3):
        gitea.call("PATCH", f"{bot.path}/{number}", state="closed")
    assert bot.round() == ["update"] and len(bot.clusters()) == 2
    label = gitea.call("POST", f"/repos/{bot.repository}/labels", name="Reviewed/Won't Fix", color="#eeeeee")
    gitea.call("POST", f"{bot.path}/3/labels", labels=[label["id"]])
    assert bot.round() == []
    assert bot.heisen.sql("SELECT state FROM issues ORDER BY number") == [("open",), ("duplicate",), ("not-planned",)]


@pytest.mark.parametrize("how", ["push", "merge", "hand"])
def test_the_closing_commit_is_found(bot, gitea, how):
    def commit(name, message, **fields):
        return gitea.call("POST", f"{repository}/contents/{name}", content="eA==", message=message,
                          **fields)["commit"]["sha"]

    def merged():
        merge = f"/api/v1{repository}/pulls/2/merge"
        headers = {"Authorization": f"token {gitea.token}", "Content-Type": "application/json"}
        return gitea.send("POST", merge, b'{"Do": "squash"}', headers)[0] == 200

    repository, fix = f"/repos/{bot.repository}", None
    commit("first", "Begin")
    bot.fail(assertion("queue"))
    bot.round()
    for index in range(8):
        gitea.call("POST", f"{bot.path}/1/comments", body=f"More than a page of chatter: {index}")
    if how == "push":
        fix = commit("fix", "Fixes #1")
    elif how == "merge":
        commit("fix", "Mend the queue", new_branch="topic")
        gitea.call("POST", f"{repository}/pulls", base="main", head="topic", title="Mend it", body="Fixes #1")
        wait_for(merged, "the pull request to be merged")
        fix = gitea.call("GET", f"{repository}/branches/main")["commit"]["id"]
    else:
        gitea.call("PATCH", f"{bot.path}/1", state="closed")
    wait_for(lambda: gitea.call("GET", f"{bot.path}/1")["state"] == "closed", "the issue to be closed")
    bot.round()
    assert bot.heisen.sql("SELECT state, closing_commit FROM issues") == [("fixed", fix)]


class OutsideCode(html.parser.HTMLParser):
    """The text and the addresses of a page, less what is shown as code."""

    def __init__(self, page):
        super().__init__()
        self.depth, self.text = 0, ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.depth += tag == "code"
        self.text += "".join(value for name, value in attributes if name in ("href", "src"))

    def handle_endtag(self, tag):
        self.depth -= tag == "code"

    def handle_data(self, data):
        self.text += "" if self.depth else data


def test_log_text_stays_text(bot, gitea):
    gitea.call("POST", bot.path, title="A bystander")
    odd = "~~~~ ``` `` LEAK @bot #1 [LEAK](x) <img src=LEAK> <!-- heisen:end --> | \\"
    log = f"~~~\n```\nLEAK\n<!-- heisen:end -->\n~~~~\nLEAK #1\nsuite: a.c:1: f: Assertion `{odd}' failed.\n"
    log += "é" * 99999
    for _ in range(2):
        bot.fail(log, "--test", odd, "--job", odd, "--url", "http://ci.invalid/a) @bot #1 (")
        assert len(bot.round()) == 1
    body = gitea.issues(bot.repository)[2]["body"]
    page = gitea.call("POST", "/markdown", Text=body, Mode="comment", Context=bot.repository)
    outside = OutsideCode(page).text
    assert "LEAK" in page and "2 failures" in outside and len(body) < 65536
    assert "LEAK" not in outside and "@bot" not in outside and "issues/1" not in outside
    assert "ref" not in str(gitea.call("GET", f"{bot.path}/1/timeline"))


def test_secrets_that_a_release_wrote_are_removed(bot, gitea):
    bot.fail(assertion("queue"))
    bot.round()
    leak, path = "['deploy', '--password', 'MadeUp']", f"{bot.path}/1"
    body = gitea.call("GET", path)["body"].replace("queue->size", leak)
    gitea.call("PATCH", path, title=leak, body=body)
    gitea.call("POST", f"{path}/comments", body=f"{leak}\n<!-- heisen:news old -->")
    bot.heisen.sql("INSERT INTO unscrubbed_issues SELECT id FROM issues")
    assert bot.round() == ["update"]
    issue, (comment,) = gitea.call("GET", path), gitea.call("GET", f"{path}/comments")
    assert all(leak.replace("MadeUp", "***") in text and "MadeUp" not in text
               for text in (issue["title"], issue["body"], comment["body"]))


def test_a_label_on_a_later_page_is_not_made_again(bot, gitea):
    for number in range(55):
        gitea.call("POST", f"/repos/{bot.repository}/labels", name=f"area-{number:02}", color="#000000")
    bot.configure(labels="area-54")
    bot.fail(assertion("queue"))
    bot.round()
    assert [label["name"] for label in gitea.call("GET", bot.path + "/1")["labels"]] == ["area-54"]
    assert not bot.tracker.seen("POST", ".*/labels")
