"""Only a test that runs and passes is fixed, and a rate is that of the hunted test alone."""

import shlex
import sys

import pytest
from support.fake_tracker import Bot, FakeTracker
from support.planted import FAILURE, OTHER_FAILURE, write_history

REWORDED = FAILURE.replace("q->size", "q->count")


class Suite:
    """A script that prints what pytest would. Its commits vary the tests, and runs take turns to fail."""

    def __init__(self, heisen, *commits):
        self.heisen, self.path = heisen, heisen.home / "repository"
        turns = f"{heisen.home}/turns-$(cksum < t.sh | cut -d' ' -f1)"
        head = f"#!/bin/sh\nturn=$(flock . sh -c 'echo >> \"$0\"; wc -l < \"$0\"' {turns})\n"
        self.commits = write_history(self.path, [{"t.sh": f"{head}# {index}\n{body}\n"}
                                                 for index, body in enumerate(commits)])

    def run(self, command, *arguments, **options):
        return self.heisen.json(command, "--jobs", 1, *arguments, "--", "./t.sh", cwd=self.path, **options)

    def verify(self, *arguments, **options):
        return self.run("verify", "--bad", self.commits[0], "--gate", *arguments, **options)


def every(period, action, offset=0):
    return f"[ $((turn % {period})) != {offset} ] || {{ {action}; }}\n"


def say(text, status=1):
    return f"printf '%s\\n' {shlex.quote(text)}; exit {status}"


def failed(test, summary="1 failed, 1 passed"):
    return say(f"FAILED t.py::{test}\n{summary} in 0.01s")


PASSED = say("2 passed in 0.01s", 0)
FLAKY = every(2, failed("test_hunted"), 1) + PASSED


@pytest.mark.parametrize("form", [say(OTHER_FAILURE, 134), "kill -SEGV $$", "sleep 60", "exit 1"])
def test_a_test_that_fails_in_another_form_is_not_fixed(heisen, form):
    suite = Suite(heisen, every(2, say(FAILURE, 134)), every(3, form))
    answer = suite.verify("--timeout", "1s", status=1)
    assert answer["verdict"] == "not-fixed" and "another form" in answer["summary"]
    assert [other["still_fails"] for other in answer["other_failures"]] == [True]


def test_what_an_earlier_hunt_saw_at_the_commit_counts(heisen):
    suite = Suite(heisen, every(2, say(FAILURE, 134)), every(1000, say(OTHER_FAILURE, 134), 1))
    assert suite.verify(status=1)["verdict"] == "not-fixed"
    cluster = heisen.ingest(FAILURE)
    again = heisen.run("verify", cluster, "--bad", suite.commits[0], "--gate", "--", "./t.sh", cwd=suite.path, status=1)
    assert "Fails as" in again.stdout and "backlog" in again.stdout


def test_earlier_passes_alone_do_not_verify(heisen):
    suite = Suite(heisen, every(2, say(FAILURE, 134)), f"[ ! -e {heisen.home}/broken ] || kill -SEGV $$")
    cluster = suite.verify()["cluster"]
    (heisen.home / "broken").touch()
    assert suite.verify(cluster, status=1)["verdict"] == "not-fixed"


@pytest.mark.parametrize("period, verdict", [(1000, "fixed"), (3, "inconclusive")])
def test_a_failure_of_the_network_is_an_accident_only_if_it_is_rare(heisen, period, verdict):
    outage = say("curl: (6) Could not resolve host: example.invalid")
    suite = Suite(heisen, every(2, say(FAILURE, 134)), every(period, outage, 2))
    answer = suite.verify(status=verdict != "fixed")
    assert (answer["verdict"], [other["still_fails"] for other in answer["other_failures"]]) == (verdict, [False])


def test_the_search_for_a_fix_goes_past_a_rewording(heisen):
    forms = [every(2, say(FAILURE, 134))] * 3 + [every(2, say(REWORDED, 134))] * 3 + ["true"] * 3
    suite = Suite(heisen, *forms)
    assert suite.run("bisect", "--bad", suite.commits[0], "--fixed", "main")["commits"] == [suite.commits[6]]
    assert suite.run("bisect", "--bad", suite.commits[0], "--fixed", suite.commits[5])["verdict"] == "no-change"


@pytest.mark.parametrize("after, why", [
    (say("1 passed, 1 skipped in 0.01s", 0) + " # test_hunted", "does not say which"),
    (say("1 passed, 1 xfailed in 0.01s", 0) + " # test_hunted", "does not say which"),
    (say("1 passed, 1 deselected in 0.01s", 0) + " # test_hunted", "does not say which"),
    (say("t.py::test_hunted SKIPPED\nt.py::test_other PASSED\n1 passed, 1 skipped in 0.01s", 0), "it is skipped"),
    ("exit 0 # test_hunted", "no longer prints"),
    ("# def test_hunted():\n" + PASSED, "deleted or renamed"),
    (PASSED + "\n/*\nvoid test_hunted() {}\n*/", "deleted or renamed"),
    (PASSED, "deleted or renamed")])
def test_a_test_that_no_longer_runs_among_others_is_not_fixed(heisen, after, why):
    suite = Suite(heisen, FLAKY, after)
    assert why in heisen.run("verify", "--bad", suite.commits[0], "--", "./t.sh", cwd=suite.path, status=1).stderr


def test_a_test_that_fails_under_a_new_name_is_not_fixed(heisen):
    suite = Suite(heisen, FLAKY, every(2, failed("test_renamed")) + PASSED)
    result = heisen.run("verify", "--json", "--gate", "--bad", suite.commits[0], "--", "./t.sh", cwd=suite.path,
                        status=1)
    # If the new name fails before the old one is missed, the rename is followed.
    assert "deleted or renamed" in result.stderr or '"not-fixed"' in result.stdout


def test_a_rare_failure_is_fixed_although_another_test_is_now_skipped(heisen):
    after = say("t.py::test_hunted PASSED\nt.py::test_other SKIPPED\n1 passed, 1 skipped in 0.01s", 0)
    assert Suite(heisen, every(9, failed("test_hunted")) + PASSED, after).verify()["verdict"] == "fixed"


def cases(*values):
    return f"\n\n@parametrize('x', {list(values)})\ndef test_hunted(x):"


FLAKY_CASE = every(2, failed("test_hunted[seven]"), 1)
OTHER_CASE = say(f"{'_' * 30} test_hunted[six] {'_' * 30}\nt.py:3: in test_hunted\n"
                 "    assert x == 3\nE   assert 6 == 3\n=== short test summary info ===\n"
                 "FAILED t.py::test_hunted[six] - assert 6 == 3\n1 failed, 1 passed in 0.01s")


@pytest.mark.parametrize("before, verdict", [("", "not-fixed"), (every(2, OTHER_CASE, 1), "fixed")],
                         ids=["new", "known"])
def test_another_case_is_the_hunted_test_unless_the_bad_commit_had_it(heisen, before, verdict):
    names = ": test_hunted seven\n"
    # The other case comes first, since the bad commit may not be run again after its first hit.
    hunted = every(2, failed("test_hunted[seven]"))
    suite = Suite(heisen, ": test_hunted\n" + hunted + before + PASSED, names + every(2, OTHER_CASE) + PASSED)
    (heisen.home / "ci.log").write_text("FAILED t.py::test_hunted[seven]\n")
    answer = suite.verify("--like", heisen.home / "ci.log", status=verdict != "fixed")
    assert (answer["verdict"], answer["other_failures"][0]["still_fails"]) == (verdict, verdict != "fixed")


def test_a_failing_test_that_is_new_may_be_the_hunted_one(heisen):
    suite = Suite(heisen, FLAKY, every(2, say("FAILED elsewhere/u.py::check_it\n1 failed, 1 passed in 0.01s"))
                  + PASSED + " # test_hunted")
    assert suite.verify(status=1)["verdict"] == "inconclusive"


@pytest.mark.parametrize("before, after", [
    (FLAKY_CASE + PASSED + cases("six", "seven"), PASSED + cases("six", "eight")),
    (every(2, say("--- FAIL: TestPop (0.00s)"), 1) + "exit 0", "exit 0\nfunc TestPop(t *testing.T) { t.Skip() }")],
    ids=["case", "skip"])
def test_the_source_can_show_what_a_quiet_runner_hides(heisen, before, after):
    suite = Suite(heisen, before, after)
    said = heisen.run("verify", "--bad", suite.commits[0], "--", "./t.sh", cwd=suite.path, status=1).stderr
    assert "have the runner name each test" in said


def test_a_flaky_neighbour_does_not_hold_up_a_fix(heisen):
    neighbour = every(2, failed("test_other")) + PASSED + " # test_hunted"
    answer = Suite(heisen, every(4, failed("test_hunted"), 1) + neighbour, neighbour).verify()
    (other,) = answer["other_failures"]
    assert (other["test"], other["still_fails"]) == ("t.py::test_other", False)


@pytest.mark.parametrize("neighbour, passes", [
    (failed("test_other"), 15),
    (say("t.py::test_hunted PASSED\nt.py::test_other FAILED"), 15),
    (failed("test_other", "1 failed"), 10),
    (failed("test_other", "2 failed"), 10),
    (failed("test_other", "1 failed, 1 skipped"), 10),
    (failed("test_other", "!!!! stopping after 1 failures !!!!\n1 failed, 1 passed"), 10),
    (say("FAILED t.py::test_other"), 10),
    (say("1 failed, 1 passed in 0.01s"), 10)])
def test_a_neighbours_failure_is_a_pass_only_if_the_hunted_test_ran(heisen, neighbour, passes):
    suite = Suite(heisen, every(4, neighbour, 1) + every(4, failed("test_hunted"), 3) + PASSED)
    # The neighbour fails before the hunt knows its own failure.
    (heisen.home / "ci.log").write_text("FAILED t.py::test_hunted\nFAILED t.py::test_elsewhere\n")
    answer = suite.run("repro", "--like", heisen.home / "ci.log", "--runs", 20)
    assert (answer["hits"], answer["passes"]) == (5, passes)
    assert heisen.sql("SELECT hits, passes, others FROM rerun_rates") == [(5, passes, 15 - passes)]
    heisen.run("merge", answer["cluster"], answer["other_failures"][0]["cluster"])
    assert heisen.sql("SELECT hits, passes, others FROM rerun_rates") == [(10, 10, 0)]


def test_with_real_pytest_a_neighbour_keeps_its_name_and_the_command_counts_one_bug(heisen):
    (heisen.home / "test_two.py").write_text(
        "import os\nwith open('turns', 'a') as file:\n    file.write('x')\nturn = os.path.getsize('turns')\n"
        "def test_other():\n    assert turn % 2 == 0\ndef test_hunted():\n    assert turn % 4 != 0\n")
    test = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    heisen.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    cluster = heisen.json("repro", "--runs", 4, "--jobs", 1, "--", *test, "-k", "hunted")["cluster"]
    answer = heisen.json("repro", cluster, "--runs", 4, "--jobs", 1, "--", *test)
    assert (answer["hits"], answer["passes"], answer["other_failures"][0]["test"]) == (1, 3, "test_two.py::test_other")
    words = shlex.split(answer["command"])[2:]
    words[words.index("--runs") + 1] = 4
    replay = heisen.json("repro", "--db", "empty.db", "--jobs", 1, *words)
    assert (replay["cluster"], replay["hits"], replay["passes"]) == (cluster, 1, 3)


@pytest.mark.parametrize("action, options", [
    (say('Exception in thread "main" java.lang.AssertionError\n\tat Queue.pop(Queue.java:3)'), []),
    ("exit 1", ["--test-name", "pop"]),
    ("exit 1", ["--job-name", "linux"]),
    (f"echo {shlex.quote(f'<testsuite><testcase name={chr(34)}pop{chr(34)}><failure>{FAILURE}</failure></testcase>')}"
     "'</testsuite>' > r.xml; exit 1", ["--collect", "r.xml"])])
def test_a_printed_command_counts_its_own_bug_with_no_database(heisen, action, options):
    rival = say('Exception in thread "main" java.lang.AssertionError\n\tat Socket.accept(Socket.java:9)')
    suite = Suite(heisen, "rm -f r.xml\n" + every(5, action, 1) + every(5, rival, 2))
    answer = suite.run("repro", "--runs", 21, *options)
    replay = heisen.json("repro", "--db", heisen.home / "empty.db", "--jobs", 1, *shlex.split(answer["command"])[2:],
                         cwd=suite.path)
    assert (replay["cluster"], replay["hits"] * 5) == (answer["cluster"], replay["runs"])


@pytest.mark.parametrize("after, said, state", [
    (PASSED + " # test_hunted", "Fix verified", "fixed"),
    (say("1 skipped in 0.01s", 0) + " # test_hunted", "the test does not run", "reproduced"),
    (PASSED, "deleted or renamed", "reproduced"),
    (say(REWORDED, 134), "q->count", "reproduced")])
def test_a_closed_issue_is_fixed_only_if_its_test_passes(heisen, after, said, state):
    suite = Suite(heisen, FLAKY, after)
    with FakeTracker() as tracker:
        bot = Bot(heisen, tracker)
        bot.configure({"repository": str(suite.path), "branches": ["main"], "test": "./t.sh"})
        cluster = bot.fail("FAILED t.py::test_hunted", "--commit", suite.commits[0], "--pull-request")
        heisen.run("link", cluster, tracker.add())
        bot.fail("FAILED t.py::test_hunted", "--commit", suite.commits[0], "--backfill")
        tracker.edit(1, state="closed", state_reason="completed")
        bot.round()
        daemon = heisen.serve(bot.config)
        daemon.worker("worker")
        daemon.wait_for_hunts(cluster)
        bot.round()
        bot.round()
        assert len([comment for comment in tracker.comments[1] if said in comment]) == 1
        assert heisen.sql("SELECT state FROM cluster_overview WHERE id = ?", cluster) == [(state,)]
        assert bool(heisen.json("digest")["fixed"]) == (state == "fixed")
