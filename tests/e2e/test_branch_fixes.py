"""A bug that is fixed on one branch is still known on those that lack the fix."""

from support.openapi import Api
from support.planted import FAILURE, git
from support.programs import wait_for


def test_a_fix_counts_only_where_git_finds_it(heisen, plant):
    planted = plant(commits=5, culprit=1, fixed=4)
    path, fix, broken = planted.path, planted.commits[4], planted.commits[3]

    def branch(name, *steps):
        git(path, "checkout", "-q", "-b", name, broken)
        (path / "version").write_text(name)
        for step in [("add", "version"), ("commit", "-m", "Branch off"), *steps]:
            git(path, *step)
        return git(path, "rev-parse", "HEAD")

    branch("release/old")
    branch("release/picked", ("cherry-pick", fix))
    branch("release/squashed", ("cherry-pick", "-n", fix), ("commit", "-m", "Backport the queue's fix"))
    branch("release/reworked", ("commit", "--allow-empty", "-m", f"Mend it\n\n(cherry picked from commit {fix})"))
    backport, unrelated = branch("backport", ("cherry-pick", fix)), branch("unrelated")
    project = planted.project | {"branches": ["main", "release/*"], "triage": {"interval": "100ms"}}
    daemon = heisen.serve({"projects": {"default": project | {"hunts": {"automatic": False}}}})
    targets = ["main", "release/old", "release/picked"]
    for target in targets:
        cluster = daemon.report(FAILURE, branch=target, commit=broken, run=target, test="pop")
    daemon.call("POST", "/quarantines", test="pop", reason="flaky")
    daemon.worker("one")
    daemon.call("POST", f"/clusters/{cluster}/hunts", goal="verify", old=broken, new=fix)
    assert daemon.wait_for_hunts(cluster)["hunts"][0]["verdict"] == "fixed"
    wait_for(lambda: not daemon.call("GET", "/quarantines")["quarantines"], "the fix to end the quarantine")

    def lacking():
        rows = wait_for(lambda: Api(daemon).get(f"/clusters/{cluster}")["fix"]["branches"], "git to be asked")
        assert len(rows) == 5
        return [row["branch"] for row in rows if not row["has_fix"]]

    def is_known(target, commit="f" * 40):
        return heisen.json("check", "--target", target, "--commit", commit, "--pull-request", "--test", "pop", "-",
                           input=FAILURE, env=daemon.client_env, status=None)["ok"]

    assert lacking() == ["release/old"]
    assert [target for target in targets if is_known(target)] == ["release/old"]
    assert is_known("release/old", unrelated) and not is_known("release/old", backport)
    assert "not on release/old" in heisen.run("show", cluster).stdout

    # Hunting it again where the fix is missing would reopen it everywhere.
    daemon.process.stop()
    daemon.configure({"projects": {"default": project}})
    heisen.sql("UPDATE clusters SET unhunted_failure_id = NULL")
    daemon.start()
    daemon.report(FAILURE, branch="release/old", commit=broken, run="later")
    wait_for(lambda: not heisen.sql("SELECT 1 FROM clusters WHERE unhunted_failure_id"), "it to be considered")
    assert heisen.sql("SELECT count(*) FROM hunts") == [(1,)]

    git(path, "checkout", "-q", "release/old")
    git(path, "cherry-pick", fix)
    wait_for(lambda: not lacking(), "the backport to be seen")
    assert not is_known("release/old")


def test_only_a_person_has_a_pull_request_hunted(heisen, plant):
    planted = plant(commits=4, culprit=3)
    git(planted.path, "update-ref", "refs/pull/1/head", planted.bad)
    git(planted.path, "reset", "--hard", "HEAD~")
    daemon = heisen.serve({"projects": {"default": planted.project}})
    daemon.worker("one")
    cluster = daemon.report(FAILURE, commit=planted.bad, pull_request=True)
    hunts = f"/clusters/{cluster}/hunts"
    daemon.call("POST", hunts, new=planted.bad)
    assert daemon.wait_for_hunts(cluster)["hunts"][0]["state"] == "failed" and not planted.builds()
    for wrong in {"new": planted.bad[:12]}, {"new": planted.bad, "old": planted.good, "goal": "verify"}:
        assert daemon.request("POST", "/api/v1" + hunts, pull_request=True, **wrong)[0] == 400
    hunt = heisen.json("hunt", cluster, "--pull-request", "--bad", planted.bad, env=daemon.client_env)
    assert hunt["culprit"] == planted.bad
