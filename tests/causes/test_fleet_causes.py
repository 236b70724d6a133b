"""The fleet takes companions' revisions and variables' values from reports."""

import re

from support.causes import BUILD, WithCompanions, WithToolchains
from support.planted import FAILURE, git


def serve_companions(heisen, project):
    companions = {name: {"repository": str(project.folder / name), "pattern": rf"^{name.upper()} +- (\w+)"}
                  for name in ("gc", "jit")}
    daemon = heisen.serve({"projects": {"default": {
        "repository": str(project.path), "commit_pattern": r"^VM +- (\w+)", "companions": companions, "build": BUILD,
        "test": "./test.sh", "hunts": {"measure_runs": 6}}}})
    daemon.worker("one")
    return daemon


def test_the_fleet_takes_each_revision_from_the_log_or_an_option(heisen):
    project = WithCompanions(heisen.home, seed=2, guilty="jit")
    for name in ("project", "gc", "jit"):
        (project.folder / name / "state").write_text("good needs=0\n")
        git(project.folder / name, "commit", "-qam", "Mend it")
    daemon = serve_companions(heisen, project)
    last = {name: commits[-1] for name, commits in project.commits.items()}
    cluster = daemon.report(f"JIT  - {'0' * 9}\nVM  - {last['project'][:9]}\nJIT  - {last['jit'][:9]}\n{FAILURE}",
                            **{"with": f"gc={last['gc']}"})
    (hunt,) = daemon.wait_for_hunts(cluster)["hunts"]
    assert (hunt["culprit"], hunt["within"]["path"], hunt["new"]) == (project.culprit, "jit", last["project"])
    assert f"--companion gc={last['gc']} --companion jit={last['jit']}" in hunt["command"]
    assert heisen.json("verify", cluster, env=daemon.client_env)["verdict"] == "fixed"


def test_a_companions_commit_on_no_configured_branch_is_never_built(heisen):
    project = WithCompanions(heisen.home, seed=1)
    git(project.folder / "gc", "checkout", "-q", "-b", "fork")
    git(project.folder / "gc", "commit", "-q", "--allow-empty", "-m", "From a stranger")
    daemon = serve_companions(heisen, project)
    cluster = daemon.report(f"GC - {git(project.folder / 'gc', 'rev-parse', 'HEAD')}\n{FAILURE}")
    (hunt,) = daemon.wait_for_hunts(cluster)["hunts"]
    assert (hunt["state"], hunt["builds"]) == ("failed", 0) and hunt["note"].startswith("gc: ")


def test_no_change_says_what_else_differs_and_that_can_be_searched(heisen):
    project = WithToolchains(heisen.home, seed=3)
    daemon = heisen.serve({"projects": {"default": {
        "repository": str(project.path), "build": BUILD, "test": "./test.sh", "hunts": {"measure_runs": 6},
        "variables": {"CC": {"values": project.values + ["compiler-release-x"], "pattern": r"^using (\S+)"}}}}})
    daemon.worker("one")
    run, old, new = {"job": "unit", "commit": project.commits[-1]}, project.values[0], project.values[-1]
    daemon.call("POST", "/reports", f"using {old}\npassed\n", run="41", **run, **{"with": "image=old,libc=2"})
    daemon.call("POST", "/reports", f"using {new}\n", run="42", **run, **{"with": "image=new, libc=2"})
    cluster = daemon.report(FAILURE, run="42", **run)
    (hunt,) = daemon.wait_for_hunts(cluster)["hunts"]
    assert hunt["verdict"] == "no-change"
    assert (f"(41) and the first bad one (42), at the same commit, CC went from {old} to {new}, "
            "image went from old to new") in hunt["note"] and "libc" not in hunt["note"]
    assert heisen.json("hunt", cluster, "--vary", "CC", env=daemon.client_env)["culprit"] == project.culprit
    assert re.search(f"Culprit +{project.culprit}\n", heisen.run("show", cluster).stdout)
    assert "list no values" in heisen.run("hunt", cluster, "--vary", "PATH", env=daemon.client_env, status=1).stderr
