"""A flake's whole life in a team, against a real Gitea that also holds the repository."""

import pytest
from outside import running_gitea
from support.fake_service import FakeService
from support.planted import FAILURE, git
from support.programs import wait_for


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as server:
        yield server


def test_a_flake_is_quarantined_routed_fixed_and_still_known_on_the_release_branch(heisen, gitea, plant):
    people = {name: gitea.add_user(name) for name in ("owner", "author", "stranger")}
    repository = gitea.call("POST", "/user/repos", name="widget", default_branch="main")["full_name"]
    for name in "owner", "author":
        gitea.call("PUT", f"/repos/{repository}/collaborators/{name}", permission="write")
    owners = {"src/queue.c": "", ".gitea/CODEOWNERS": "src/.*\\\\.c @departed @owner\ndocs/.* @author\n"}
    planted = plant(commits=3, culprit=2, fixed=2, changes={0: owners})
    url = f"{gitea.url}/{repository}.git"

    def send(branch):
        git(planted.path, "-c", f"http.extraHeader=Authorization: token {gitea.token}", "push", url,
            f"HEAD:refs/heads/{branch}", env=heisen.env)

    def push(message, period, branch="main"):
        version = len(git(planted.path, "log", "--all", "--oneline").splitlines())
        (planted.path / "state").write_text(f"version={version} period={period} offset=0\n")
        git(planted.path, "commit", "-am", message, "--author", "Author <author@example.invalid>")
        send(branch)
        return git(planted.path, "rev-parse", "HEAD")

    culprit, broken = push("Speed up the queue", 2), push("Tidy up", 2)
    send("release/1")
    receiver = FakeService()
    receiver.route("POST", ".*", "ok")
    heisen.env |= {"TRACKER_TOKEN": gitea.token, "CHAT": receiver.url}
    tracker = {"kind": "gitea", "url": gitea.url, "repository": repository, "token_env": "TRACKER_TOKEN"}
    daemon = heisen.serve({"projects": {"default": planted.project | {
        "repository": url, "branches": ["main", "release/*"], "triage": {"tracker": tracker, "interval": "500ms"},
        "webhooks": {"chat": {"url_env": "CHAT", "format": "slack"}}}}})
    issue = f"/repos/{repository}/issues/1"

    def check(target):
        case = f'<testcase name="pop"><failure><![CDATA[{FAILURE}]]></failure></testcase>'
        answer = heisen.json("check", "--target", target, "--pull-request", "--commit", "f" * 40, "-", status=None,
                             input=f"<testsuite>{case}</testsuite>", env=daemon.client_env)
        return answer["ok"], answer["failures"][0]["reason"]

    def comment(words):
        return wait_for(lambda: [found["body"] for found in gitea.call("GET", issue + "/comments")
                                 if words in found["body"]], words)

    def chat(heading):
        return wait_for(lambda: [request.json["text"] for request in receiver.requests
                                 if request.json["text"].startswith(heading)], heading)

    with receiver:
        # It fails so often on main that it looks like a breakage, and blocks a pull request.
        for run in range(8):
            cluster = daemon.report(FAILURE, branch="main", commit=broken, run=run, test="pop", job="main")
        daemon.report(FAILURE, branch="release/1", commit=broken, run="release", test="pop", job="release")
        assert check("main") == (False, "the test now fails every time on the target branch, so this is a breakage")

        assert "@\u200bowner" in chat("*Issue filed*")[0]
        assert "belongs to @departed @owner" in gitea.call("GET", issue)["body"]
        assert [user["login"] for user in wait_for(lambda: gitea.call("GET", issue)["assignees"])] == ["owner"]

        people["stranger"].call("POST", issue + "/comments", body="/heisen quarantine mine")
        comment("@stranger That was not done")
        assert not check("main")[0]
        people["owner"].call("POST", issue + "/comments", body="/heisen quarantine 7d it blocks the team")
        comment("@owner **Quarantined**")
        ok, reason = check("main")
        assert ok and "owner: it blocks the team" in reason and chat("*Quarantined*")

        daemon.worker("one")
        assert culprit[:12] in comment("@author, you are the author")[0] and culprit in chat("*Culprit found*")[0]

        fix = push("Mend the queue\n\nFixes #1", 0)
        comment("**Fix verified**")
        assert "the fix is verified" in chat("*Quarantine ended*")[0]
        wait_for(lambda: check("release/1")[0], "git to be asked about the release branch")
        assert check("release/1") == (True, "the target branch has had it 1 time in 30 days")
        assert check("main") == (False, "it is closed, or was verified as fixed")
        assert daemon.call("GET", f"/clusters/{cluster}")["fix"] == {"commit": fix, "branches": [
            {"branch": "main", "has_fix": True, "commit": fix},
            {"branch": "release/1", "has_fix": False, "commit": None}]}

        # A failure there is no news, until the branch has the fix too.
        daemon.report(FAILURE, branch="release/1", commit=broken, run="again", test="pop", job="release")
        wait_for(lambda: heisen.sql("SELECT judged_failure_id = (SELECT max(id) FROM failures) FROM issues") == [(1,)])
        assert gitea.call("GET", issue)["state"] == "closed" and len(comment("**Quarantined**")) == 1
        git(planted.path, "checkout", "-q", broken)
        backport = push(f"Backport\n\n(cherry picked from commit {fix})", 0, "release/1")
        daemon.report(FAILURE, branch="release/1", commit=backport, run="after", test="pop", job="release")
        assert comment("**It came back.**") and chat("*Came back*")


def test_a_failure_that_shows_every_time_loses_its_flaky_label(heisen, gitea, plant):
    repository = gitea.call("POST", "/user/repos", name="steady")["full_name"]
    planted = plant(commits=4, culprit=2, period=1)
    heisen.env["TRACKER_TOKEN"] = gitea.token
    tracker = {"kind": "gitea", "url": gitea.url, "repository": repository, "token_env": "TRACKER_TOKEN"}
    daemon = heisen.serve({"projects": {"default": planted.project | {
        "triage": {"tracker": tracker, "threshold": 1, "automatic": False}}}})
    cluster = daemon.report(FAILURE, branch="main", commit=planted.bad)

    def labels_after_round():
        heisen.run("triage", env=daemon.client_env)
        return [label["name"] for label in gitea.issues(repository)[1]["labels"]]

    assert labels_after_round() == ["flaky-test"]
    daemon.worker("one")
    daemon.wait_for_hunts(cluster)
    assert labels_after_round() == ["failing-test"]
