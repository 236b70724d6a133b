"""Pauses are learned for a planted race, and hunts follow it along the commits."""

import re
import shlex

import pytest
from support.planted import git
from support.programs import Heisen
from support.raced import FAILURE, Raced

# A hold at any of these lies between the check and the store that it guards.
WINDOW = r"pthread_mutex_unlock\(&lock\);|int missing = |if \(missing\)|loads\+\+;|\w+ = 1;"
HUNT = ("--jobs", 1, "--stress", "host", "--budget", "150s")


def assert_names_the_window(lines, raced):
    """Lines are shown as FILE:NUMBER and their text."""
    source = (raced.path / "cache.c").read_text().splitlines()
    shown = re.findall(r"cache\.c:(\d+)  (.+)", lines)
    assert any(re.match(WINDOW, text) for _, text in shown), lines
    assert all(source[int(number) - 1].strip() == text for number, text in shown if re.match(WINDOW, text))


def test_the_answer_names_the_lines_and_its_command_replays_elsewhere(heisen, tmp_path):
    raced = Raced(tmp_path / "raced")
    printed = heisen.run("repro", *HUNT, "--runs", 20, "--build", raced.project["build"], "--", "./test_cache",
                         cwd=raced.path).stdout
    race = r"Race +fails [\d.]+% of runs when a thread is held for [\d.]+ [mu]s at .*, against \d+ of [\d,]+ without"
    assert re.search(race, printed), printed
    assert_names_the_window(printed, raced)

    (tmp_path / "elsewhere").mkdir()
    elsewhere = Heisen(tmp_path / "elsewhere")
    git(elsewhere.home, "clone", "-q", raced.path, "clone")
    _, command, *arguments = shlex.split(printed.splitlines()[-1])
    assert elsewhere.json(command, *arguments, cwd=elsewhere.home / "clone")["rate"] >= 0.5


def test_a_correct_program_never_fails(heisen, tmp_path):
    raced = Raced(tmp_path / "raced", fixed=8)
    answer = raced.hunt(heisen, "repro", "--jobs", 1, "--stress", "host", "--budget", "5s")
    assert (answer["verdict"], answer["hits"]) == ("not-reproduced", 0)
    assert heisen.sql("SELECT 1 FROM observations WHERE scenario = 'pauses' AND passes > 0")


def test_a_pause_that_no_thread_reaches_is_named(heisen, tmp_path):
    raced = Raced(tmp_path / "raced", fixed=8)
    answer = raced.hunt(heisen, "repro", "--runs", 3, "--host", "pause=gone.c:20,1ms")
    assert "no thread reached the pause at gone.c:20" in answer["note"]


@pytest.mark.parametrize("rewritten", [None, 11], ids=["moved and reworded", "rewritten"])
def test_the_commit_that_brought_the_race_is_blamed(heisen, tmp_path, rewritten):
    raced = Raced(tmp_path / "raced", culprit=5, rewritten=rewritten)
    answer = raced.hunt(heisen, "bisect", *HUNT, "--good", raced.commits[0])
    assert (answer["verdict"], answer["commits"]) == ("culprit", [raced.commits[5]])
    assert not answer["exposed"] and answer["pauses"]


def test_a_race_that_is_older_than_the_range_has_no_culprit(heisen, tmp_path):
    raced = Raced(tmp_path / "raced", commits=8, culprit=0, rewritten=4)
    answer = raced.hunt(heisen, "bisect", *HUNT[:-1], "60s", "--good", raced.commits[0])
    assert answer["verdict"] == "no-change" and "older than this range" in answer["note"]


def test_a_commit_that_widened_an_older_race_exposed_it(heisen, tmp_path):
    raced = Raced(tmp_path / "raced", commits=8, culprit=0, stalls=5, period=16)
    answer = raced.hunt(heisen, "bisect", *HUNT, "--good", raced.commits[0])
    assert answer["commits"] == [raced.commits[5]]
    # After a lucky streak of plain hits, the search needs no pauses and so never tries them at the old end.
    if heisen.sql("SELECT 1 FROM observations WHERE scenario = 'pauses' AND phase = 'bisect'"):
        assert answer["summary"].startswith("exposed by") and "older than this range" in answer["note"]


@pytest.mark.parametrize("changes, verdict", [
    ({"fixed": 4}, "fixed"),
    ({}, "not-fixed"),
    ({"rewritten": 4}, "not-fixed"),
    ({"rewritten": 4, "fixed": 4}, "fixed"),
], ids=["mended", "moved and reworded", "rewritten", "rewritten and mended"])
def test_only_a_fix_is_verified(heisen, tmp_path, changes, verdict):
    raced = Raced(tmp_path / "raced", commits=6, culprit=0, **changes)
    assert raced.hunt(heisen, "verify", *HUNT, "--bad", raced.commits[0])["verdict"] == verdict


def test_a_daemon_puts_the_lines_in_the_issue(heisen, tmp_path):
    raced = Raced(tmp_path / "raced", commits=8, culprit=3)
    daemon = heisen.serve({"projects": {"default": raced.project}})
    daemon.worker("one")
    daemon.wait_for_hunts(daemon.report(FAILURE, commit=raced.commits[-1], branch="main"))
    issue = heisen.run("triage", "--dry-run", env=daemon.client_env).stdout
    assert raced.commits[3][:12] in issue and "when a thread is held for" in issue
    assert_names_the_window(issue, raced)
