"""Tests that fail only after others."""

import shlex

import pytest
from support.openapi import Api
from support.ordered import Ordered, hunt_on_fleet


def test_a_pair_among_300_is_named_and_the_command_runs_just_those(heisen):
    suite = Ordered(heisen.home, seed=1)
    answer = heisen.json("repro", *suite.arguments())
    assert answer["polluters"] == suite.polluters and "passes alone" in answer["note"]
    typed = shlex.split(answer["command"])
    assert [typed[n + 1] for n, word in enumerate(typed) if word == "--select"] == [*suite.polluters, suite.hunted]
    assert heisen.json(*typed[1:], env={"HEISEN_DB": "fresh.db"})["verdict"] == "reproduced"


@pytest.mark.parametrize("commands, said", [
    ({"list_tests": "echo no such option >&2; false"}, "no such option"),
    ({"list_tests": "echo test_other"}, "not in the list"),
    ({"list_tests": "sed 's/^/other::/' names"}, "stops failing when HEISEN_TESTS names them"),
    ({"neighbours": "HEISEN_TESTS= ./run"}, "ignores that file"),
])
def test_commands_that_break_the_contract_blame_no_test(heisen, commands, said):
    answer = heisen.json("repro", *Ordered(heisen.home, seed=2, rate=1).arguments(**commands))
    assert answer["verdict"] == "reproduced" and not answer.get("polluters") and said in answer["note"]


def test_the_seed_of_a_shuffle_is_fixed_and_a_later_test_can_be_the_polluter(heisen):
    neighbours = '[ $((HEISEN_SEED % 2)) = 0 ] || ! grep -qx e "${HEISEN_TESTS:-names}"'
    (heisen.home / "names").write_text("a\nb\nc\nd\ne\nf\n")
    answer = heisen.json("repro", "--test-name", "c", "--list-tests", "cat names", "--neighbors", neighbours,
                         "--minimize", "--runs", 30, "--jobs", 1, "--", "true")
    assert (answer["polluters"], answer["rate"]) == (["e"], 1) and "--env HEISEN_SEED=" in answer["command"]


def test_neighbours_are_tried_after_a_few_passes(heisen):
    answer = heisen.json("repro", "--neighbours", "echo others >> ran; false", "--runs", 5, "--jobs", 1, "--",
                         "sh", "-c", "sleep 0.05; echo alone >> ran")
    assert answer["rate"] == 1 and (heisen.home / "ran").read_text().split().index("others") < 10


def test_a_daemon_names_the_polluter_and_its_commit_in_the_issue(heisen):
    daemon, shown, culprit = hunt_on_fleet(heisen, "spoils")
    assert shown["culprit"]["commit"] == culprit
    assert Api(daemon).get("/hunts/1")["polluters"] == ["spoils"]
    (post,) = Api(daemon).get("/triage")["posts"]
    assert all(part in post["body"] for part in ("fails after `spoils`.", ", among other tests\n", "--select spoils"))
