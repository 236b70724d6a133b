"""Hunts that were given no stress."""

from support.planted import FAILURE


def test_a_failure_that_is_too_rare_gets_the_stress_of_its_runtime(heisen, plant):
    planted = plant(commits=6, period=1, needs_build=False, condition='[ "$GOMAXPROCS" = 16 ]',
                    failure="--- FAIL: TestPop (0.00s)\n    queue_test.go:41: the queue is empty\nFAIL")
    (heisen.home / "ci.log").write_text("--- FAIL: TestPop (0.00s)\n    queue_test.go:41: the queue is empty\nFAIL\n")
    answer = heisen.json("bisect", "--good", planted.good, "--like", heisen.home / "ci.log", "--budget", "20s",
                         "--jobs", 1, "--", "./test.sh", cwd=planted.path)
    assert (answer["commits"], answer["stress"]) == ([planted.culprit], ["GOMAXPROCS=16"])
    assert answer["added_stress"] == "host,go" and "added --stress host,go" in answer["note"]


def test_a_daemon_does_the_same(heisen, plant):
    planted = plant(commits=6, period=1, condition='[ -n "$MALLOC_PERTURB_" ]')
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"measure_runs": 4, "budget": "30s"}}}})
    daemon.worker("one")
    shown = daemon.wait_for_hunts(daemon.report(FAILURE, commit=planted.bad, branch="main"))
    assert shown["culprit"]["commit"] == planted.culprit and shown["hunts"][0]["added_stress"] == "host"


def test_none_keeps_stress_away(heisen, plant):
    planted = plant(commits=6, period=1, needs_build=False, condition='[ -n "$MALLOC_PERTURB_" ]')
    answer = heisen.json("bisect", "--good", planted.good, "--stress", "none", "--budget", "2s", "--", "./test.sh",
                         cwd=planted.path)
    assert answer["verdict"] == "not-reproduced" and "added_stress" not in answer


def test_repro_measures_the_plain_rate_and_says_what_to_try(heisen):
    answer = heisen.json("repro", "--runs", 2, "--", "sh", "-c", "true || go test")
    assert (answer["total_runs"], answer["stress"]) == (2, []) and "--stress host,go" in answer["note"]
