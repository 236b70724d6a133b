import base64
import json
import random
import re
import shlex
import signal

import pytest
from support.planted import FAILURE, OTHER_FAILURE, TEST_SCRIPT, git, write_history
from support.programs import ROOT, wait_for


def bisect(heisen, planted, *options, test="./test.sh", **run):
    return heisen.json("bisect", "--build", "./build.sh", *options, "--", test, cwd=planted.path, **run)


@pytest.mark.parametrize("seed", range(3))
def test_it_names_the_culprit_and_leaves_the_users_tree_alone(heisen, plant, seed):
    planted = plant(commits=40, seed=seed)
    (planted.path / "state").write_text("edited, not committed\n")
    before = git(planted.path, "status", "--porcelain", "--ignored", "--branch"), git(planted.path, "show-ref")

    answer = bisect(heisen, planted, "--good", planted.good, "--jobs", 1)

    assert (answer["verdict"], answer["commits"]) == ("culprit", [planted.culprit])
    assert answer["confidence"] >= 0.95
    assert (answer["runs"], answer["builds"]) == (planted.runs(), planted.builds())
    assert before == (git(planted.path, "status", "--porcelain", "--ignored", "--branch"),
                      git(planted.path, "show-ref"))


def test_with_no_good_commit_it_walks_back(heisen, plant):
    planted = plant(commits=300, culprit=255)
    assert bisect(heisen, planted)["commits"] == [planted.culprit]


def test_a_shallow_clone_is_searched_as_far_as_it_goes(heisen, plant):
    planted = plant(commits=40, culprit=33)
    git(heisen.home, "clone", "-q", "--depth", "20", f"file://{planted.path}", "shallow")
    planted.path = heisen.home / "shallow"
    assert bisect(heisen, planted)["commits"] == [planted.culprit]


def test_a_shallow_clone_that_ends_after_the_culprit_says_so(heisen, plant):
    planted = plant(culprit=3)
    git(heisen.home, "clone", "-q", "--depth", "1", f"file://{planted.path}", "shallow")
    planted.path = heisen.home / "shallow"
    answer = bisect(heisen, planted)
    assert answer["verdict"] == "no-change" and "git fetch --unshallow" in answer["note"]


def test_a_test_that_lacked_something_is_measured_again(heisen, plant):
    planted, library = plant(), heisen.home / "library"
    command = ["bisect", "--build", "./build.sh", "--", "sh", "-c", f"cat {library} && ./test.sh"]
    assert "no run passed" in heisen.json(*command, cwd=planted.path)["note"]
    library.touch()
    assert heisen.json(*command, cwd=planted.path)["commits"] == [planted.culprit]


def test_an_environment_that_the_build_makes_is_the_checkouts_own(heisen, plant):
    planted = plant()
    (planted.path / ".venv").mkdir()
    (planted.path / ".venv/pyvenv.cfg").touch()
    (planted.path / ".venv/run").symlink_to("/bin/true")
    answer = heisen.json("bisect", "--build", "./build.sh && mkdir -p .venv && cp test.sh .venv/run", "--", ".venv/run",
                         cwd=planted.path)
    assert answer["commits"] == [planted.culprit]


@pytest.mark.parametrize("variable, config, moved", [
    ("CARGO_TARGET_DIR", "", "CARGO_TARGET_DIR"), ("CARGO_BUILD_TARGET_DIR", "", "CARGO_TARGET_DIR"),
    ("UNRELATED", "[build]\ntarget-dir = 'shared'", "CARGO_TARGET_DIR"),
    ("UNRELATED", 'build.build-dir = "{cargo-cache-home}/build"', "CARGO_BUILD_BUILD_DIR"),
    ("UNRELATED", "[build]\n# target-dir = 'shared'", None),
])
def test_checkouts_do_not_share_cargos_outputs(heisen, plant, variable, config, moved):
    (heisen.home / "cargo").mkdir()
    (heisen.home / "cargo/config.toml").write_text(config)
    own = f'[ "${moved}" = "$HEISEN_CHECKOUT/target" ]' if moved else '[ -z "$CARGO_TARGET_DIR" ]'
    answer = heisen.json("repro", "--commit", "HEAD", "--runs", 1, "--build", own, "--", "sh", "-c", own,
                         cwd=plant(commits=5).path,
                         env={variable: str(heisen.home / "target"), "CARGO_HOME": str(heisen.home / "cargo")})
    assert answer["verdict"] == "not-reproduced"


def test_uncommitted_changes_are_mentioned(heisen, plant):
    path = plant(commits=5).path

    def mentions(*options):
        return "uncommitted" in heisen.run("bisect", "--build", "false", *options, "--", "true", cwd=path,
                                           status=1).stderr
    (path / "untracked").touch()
    assert not mentions()
    (path / "state").write_text("edited")
    assert mentions() and not mentions("--carry", "state")


def test_commits_that_do_not_build_widen_the_answer(heisen, plant):
    planted = plant(culprit=11, broken={10, 11, 12})
    answer = bisect(heisen, planted, "--good", planted.good)
    assert (answer["verdict"], answer["commits"]) == ("range", planted.commits[10:14])


def test_a_culprit_on_a_side_branch_is_found(heisen):
    ledger = heisen.home / "ledger"
    ledger.mkdir()
    script = TEST_SCRIPT.format(state="state", failure=FAILURE, ledger=ledger, condition="true", on_pass="")
    parents = [[], [0], [1], [1], [3], [4], [2], [6, 5], [7]]
    bad = {4, 5, 7, 8}
    commits = write_history(heisen.home / "merged", [
        ({"test.sh": script, "state": f"version={i} period={2 if i in bad else 0} offset=0\n"}, links)
        for i, links in enumerate(parents)])
    answer = heisen.json("bisect", "--good", commits[2], "--", "./test.sh", cwd=heisen.home / "merged")
    assert answer["commits"] == [commits[4]]


def test_an_old_flake_is_no_change(heisen, plant):
    planted = plant(culprit=0)
    assert bisect(heisen, planted, "--good", planted.good)["verdict"] == "no-change"


def test_a_test_that_was_born_flaky_says_so(heisen, plant):
    planted = plant(culprit=9, added=9)
    answer = bisect(heisen, planted, "--good", planted.good)
    assert (answer["commits"], answer["since_added"]) == ([planted.culprit], True)


@pytest.mark.parametrize("how", ["--like", "--match"])
def test_another_bug_in_the_same_test_is_neither_hit_nor_pass(heisen, plant, how):
    planted = plant(period=3,
                    on_pass=f"[ $(((turn + offset) % 3)) != 1 ] || {{ cat <<'END'; exit 134; }}\n{OTHER_FAILURE}\nEND")
    (heisen.home / "ci.log").write_text(FAILURE.replace(":41:", ":57:") + "\n")
    answer = bisect(heisen, planted, "--good", planted.good, how,
                    heisen.home / "ci.log" if how == "--like" else "q->size")
    assert answer["commits"] == [planted.culprit]
    assert ["backlog > 0" in other["signature"] for other in answer["other_failures"]] == [True]


def test_it_finds_the_commit_that_fixed_a_failure(heisen, plant):
    planted = plant(culprit=0, fixed=15)
    answer = bisect(heisen, planted, "--bad", planted.commits[0], "--fixed", "main")
    assert (answer["verdict"], answer["commits"]) == ("culprit", [planted.commits[15]])


def test_a_disabled_test_is_not_a_fix(heisen, plant):
    planted = plant(culprit=0, changes={15: {"test.sh": None}})
    refusal = heisen.run("verify", "--bad", planted.good, "--build", "./build.sh", "--", "./test.sh", cwd=planted.path,
                         status=1)
    assert "the test does not run" in refusal.stderr


def test_a_spent_budget_ends_honestly_and_a_larger_one_goes_on(heisen, plant):
    planted = plant(commits=200)
    first = bisect(heisen, planted, "--good", planted.good, "--budget", "1ms", "--jobs", 1)
    assert first["verdict"] in ("inconclusive", "not-reproduced")
    second = bisect(heisen, planted, "--good", planted.good, "--jobs", 1)
    assert (second["id"], second["commits"], second["runs"]) == (first["id"], [planted.culprit], planted.runs())


def test_nothing_measured_is_run_again_unless_something_changed(heisen, plant):
    planted = plant()
    bisect(heisen, planted, "--good", planted.good, "--jobs", 1)
    runs = planted.runs()
    assert bisect(heisen, planted, "--good", planted.good, env={"TERM": "other"})["commits"] == [planted.culprit]
    assert planted.runs() == runs
    bisect(heisen, planted, "--good", planted.good, env={"CFLAGS": "-O3"})
    assert planted.runs() > runs


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_resumes_after_a_signal(heisen, plant, number):
    gate = heisen.home / "gate"
    planted = plant(on_pass=f'[ "$version" = 23 ] || until [ -e {gate} ]; do sleep 0.02; done')
    words = ["bisect", "--json", "--good", planted.good, "--build", "./build.sh", "--", "./test.sh"]
    running = heisen.start("heisen", *words, cwd=planted.path)
    wait_for(lambda: planted.builds() > 1 and heisen.sql("SELECT 1 FROM observations"))
    assert "already running" in heisen.run(*words, cwd=planted.path, status=1).stderr

    assert running.stop(number) == (1 if number == signal.SIGINT else -number)
    assert [hunt["state"] for hunt in heisen.json("hunts")["hunts"]] == ["cancelled"]
    gate.touch()
    assert heisen.json(*words, cwd=planted.path)["commits"] == [planted.culprit]
    assert heisen.sql("SELECT count(*) FROM hunts") == [(1,)]


def test_a_reproducer_is_carried_in_from_a_subfolder(heisen, plant):
    planted = plant(needs_build=False, condition='[ "$LOOPS" = 1000 ]', changes={0: {"sub/loops": "LOOPS=1\n"}})
    sub = planted.path / "sub"
    (sub / "run.sh").write_text("#!/bin/sh\nset -a; . ./loops; cd ..; exec ./test.sh\n")
    (sub / "run.sh").chmod(0o755)
    assert "the test does not run" in heisen.run("bisect", "--", "./run.sh", cwd=sub, status=1).stderr

    (sub / "loops").write_text("LOOPS=1000\n")
    (heisen.home / "longer.diff").write_text(git(planted.path, "diff") + "\n")
    answer = heisen.json("bisect", "--carry", "run.sh", "--patch", heisen.home / "longer.diff", "--", sub / "run.sh",
                         cwd=sub)
    assert answer["commits"] == [planted.culprit]
    assert f"--folder sub --carry {sub}/run.sh --patch {heisen.home}/longer.diff" in answer["command"]


def test_a_build_that_names_the_users_tree_is_refused(heisen, plant):
    planted = plant()
    refusal = heisen.run("bisect", "--build", f"make -C {planted.path}", "--", "./test.sh", cwd=planted.path, status=2)
    assert "names your own tree" in refusal.stderr


def test_a_bad_end_that_does_not_build_is_refused_with_the_reason(heisen, plant):
    planted = plant(broken={23})
    refusal = heisen.run("bisect", "--build", "./build.sh", "--", "./test.sh", cwd=planted.path, status=1)
    assert "no such type" in refusal.stderr


@pytest.mark.parametrize("options, message", [
    (["--good", "nowhere"], "'nowhere' is not a commit"),
    (["--good", "HEAD", "--bad", "HEAD~3"], "nothing to search"),
    (["--like", "missing.log"], "missing.log"),
    (["--stress", "hotpsot"], "hotspot"),
])
def test_mistakes_are_named(heisen, plant, options, message):
    assert message in heisen.run("bisect", *options, "--", "true", cwd=plant().path, status=1).stderr


def test_verify_is_a_gate(heisen, plant):
    planted = plant(culprit=2, fixed=random.Random(3).randrange(10, 20))
    cluster = heisen.json("repro", "--commit", planted.commits[5], "--runs", 20, "--build", "./build.sh", "--",
                          "./test.sh",
                          cwd=planted.path)["cluster"]
    fixed = heisen.json("verify", cluster, "--commit", "main", "--gate", cwd=planted.path)
    assert fixed["verdict"] == "fixed" and fixed["confidence"] >= 0.95
    still = heisen.json("verify", cluster, "--commit", planted.commits[7], "--gate", cwd=planted.path, status=1)
    assert still["verdict"] == "not-fixed"


def test_a_bad_end_that_never_failed_is_not_where_to_reproduce_it(heisen, plant):
    planted = plant(culprit=5, fixed=23)
    answer = bisect(heisen, planted, "--good", planted.good, "--match", "q->size", "--jobs", 1)
    assert answer["commits"] == [planted.culprit] and "the bad end" in answer["note"]
    assert heisen.json(*shlex.split(answer["command"])[1:], cwd=planted.path)["hits"] > 0


def test_what_git_does_not_track_is_pointed_out(heisen, plant):
    planted = plant()
    (planted.path / "mine.sh").write_text("#!/bin/sh\n")
    assert "--carry" in heisen.run("bisect", "--", "./mine.sh", cwd=planted.path, status=1).stderr
    answer = heisen.json("bisect", "--", "sh", "mine.sh", cwd=planted.path)
    assert "no run passed at any commit" in answer["note"] and "--carry" in answer["note"]


def test_no_route_shows_a_carried_file(heisen, plant):
    planted = plant()
    content = "KEPT=between-you-and-me\n"
    (planted.path / ".env").write_text(content)
    hunt = bisect(heisen, planted, "--good", planted.good, "--carry", ".env")
    daemon = heisen.serve()
    shown = json.dumps(hunt)
    for path in json.loads((ROOT / "schema/openapi.json").read_text())["paths"]:
        for name in (hunt["id"], hunt["cluster"]):
            shown += str(daemon.request("GET", re.sub(r"\{\w+\}", str(name), path)))
    assert planted.culprit in shown
    assert content.strip() not in shown and base64.b64encode(content.encode()).decode() not in shown


def test_nothing_is_verified_against_a_commit_that_never_fails(heisen, plant):
    planted = plant(needs_build=False)
    answer = heisen.json("verify", "--bad", planted.good, "--gate", "--budget", "1ms", "--jobs", 1, "--", "./test.sh",
                         cwd=planted.path, status=1)
    ((runs,),) = heisen.sql("SELECT sum(runs) FROM observation_hits WHERE commit_id = ?", planted.good)
    assert f"not reproduced in {runs} runs at the bad commit" in answer["summary"]


def test_the_command_for_a_fixed_failure_has_runs_to_suit_its_rate(heisen, plant):
    planted = plant(culprit=2, fixed=20, needs_build=False)
    for words in (["bisect", "--fixed", "main"], ["verify", "--commit", "main"]):
        answer = heisen.json(*words, "--bad", planted.commits[5], "--match", "q->size", "--jobs", 1, "--", "./test.sh",
                             cwd=planted.path)
        assert re.search(f"--commit {planted.commits[5]} .*--runs [23]0 ", answer["command"])


def test_a_bound_counts_the_runs_of_earlier_hunts(heisen, plant):
    planted = plant()
    first, second = (heisen.json("verify", "--bad", planted.good, "--commit", commit, "--match", "never", "--budget",
                                 "1ms", "--jobs", 1, "--", "true", cwd=planted.path) for commit in planted.commits[1:3])
    runs = dict(heisen.sql("SELECT hunt_id, sum(runs) FROM observation_hits WHERE commit_id = ? GROUP BY 1",
                           planted.good))
    assert f"not reproduced in {runs[first['id']] + runs[second['id']]} runs" in second["summary"]
