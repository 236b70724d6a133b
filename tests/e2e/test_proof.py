"""No commit is blamed without a trial on clean builds."""

from support.planted import FAILURE, write_history


def bisect(heisen, planted, *options, build="./build.sh"):
    return heisen.json("bisect", "--good", planted.good, "--jobs", 1, "--build", build, *options, "--", "./test.sh",
                       cwd=planted.path)


def test_the_verdict_shows_its_proof(heisen, plant):
    planted = plant(period=3)
    answer = bisect(heisen, planted)
    proof = answer["proof"]
    assert (proof["commit"], proof["parent_hits"], proof["stress"]) == (planted.culprit, 0, [])
    assert proof["hits"] > 0 and proof["parent_runs"] > 0 and not answer["steady"]
    text = heisen.run("bisect", "--good", planted.good, "--build", "./build.sh", "--", "./test.sh",
                      cwd=planted.path).stdout
    assert f"{proof['hits']} of {proof['runs']} here, 0 of {proof['parent_runs']} at its parent, on clean" in text


def test_a_failure_that_always_shows_is_not_called_flaky(heisen, plant):
    answer = bisect(heisen, plant(period=1, culprit=9, added=9))
    assert answer["steady"] and answer["summary"].startswith("failing since the test was added")


def test_a_cached_build_of_an_older_dependency_blames_nobody(heisen, plant):
    planted = plant(period=1, culprit=0, condition="grep -q broken dependency.built")
    dependency = heisen.home / "dependency"
    build = f"./build.sh && cp {dependency} dependency.built"
    dependency.write_text("sound")
    heisen.json("repro", "--commit", planted.good, "--runs", 3, "--build", build, "--", "./test.sh", cwd=planted.path)
    dependency.write_text("broken")
    assert bisect(heisen, planted, build=build)["verdict"] == "no-change"


def test_a_dependency_that_breaks_during_the_search_blames_nobody(heisen, plant):
    planted = plant(period=1, culprit=0, condition="[ $(cat number.built) -gt 2 ]")
    build = f"./build.sh && wc -l < {planted.ledger}/builds > number.built"
    assert bisect(heisen, planted, "--match", "queue_pop", build=build)["verdict"] == "no-change"


def test_fresh_builds_again_and_reuse_is_said(heisen, plant):
    planted = plant(commits=2, culprit=1, period=1)
    bisect(heisen, planted, "--match", "queue_pop")
    again = heisen.json("bisect", "--match", "queue_pop", "--build", "./build.sh", "--", "./test.sh", cwd=planted.path)
    assert "runs of earlier hunts" in again["note"] and again["builds"] >= 2
    fresh = bisect(heisen, planted, "--match", "queue_pop", "--fresh")
    assert "earlier hunts" not in (fresh["note"] or "") and fresh["builds"] >= 2


def test_a_failure_in_ci_before_the_culprit_is_answered(heisen, plant):
    planted = plant(culprit=12)
    log = heisen.home / "arm.log"
    log.write_text(FAILURE + "\n")
    heisen.json("ingest", "--commit", planted.commits[4], "--arch", "arm64", log, cwd=planted.path)
    answer = bisect(heisen, planted, "--like", log)
    assert (answer["commits"], answer["contradicted_at"]) == ([planted.culprit], planted.commits[4])
    assert answer["summary"].startswith("exposed by") and (planted.ledger / "4").exists()


def test_nothing_is_blamed_that_has_no_parent_to_compare_with(heisen):
    path = heisen.home / "repository"
    commits = write_history(path, [{"test.sh": "#!/bin/sh\nexit 125\n"}, {"test.sh": "#!/bin/sh\nexit 1\n"}])
    answer = heisen.json("bisect", "--good", commits[0], "--", "./test.sh", cwd=path)
    assert answer["verdict"] == "inconclusive" and "not proved" in answer["note"]
