"""A search follows its failure through renames, reverts and branches."""

import shlex

import pytest
from support.fake_tracker import Bot, FakeTracker
from support.planted import FAILURE, OTHER_FAILURE, git, write_history

NEW_VARIABLE = FAILURE.replace("q->size", "q->count")
NEW_FILE = NEW_VARIABLE.replace("queue", "ring")


class History:
    """./t.sh runs whatever `body` holds, and counts the runs of each commit in $turn."""

    def __init__(self, heisen, commits):
        self.heisen, self.path = heisen, heisen.home / "repository"
        script = f'#!/bin/sh\nfile={heisen.home}/turns-$(cat version)\necho >> $file\nturn=$(wc -l < $file)\n. ./body\n'
        history = []
        for index, commit in enumerate(commits):
            files, parents = commit if isinstance(commit, tuple) else (commit, [index - 1] if index else [])
            files = files if isinstance(files, dict) else {"body": files + "\n"}
            history.append(({"t.sh": script, "version": str(index)} | files, parents))
        self.commits = write_history(self.path, history)

    def run(self, command, *arguments, test=("./t.sh",), **options):
        return self.heisen.json(command, "--jobs", 1, *arguments, "--", *test, cwd=self.path, **options)

    def culprit(self, *arguments, **options):
        self.answer = self.run("bisect", *arguments, **options)
        assert self.answer["verdict"] == "culprit", self.answer
        return self.commits.index(self.answer["commits"][0])

    def log(self, text):
        (self.heisen.home / "ci.log").write_text(text + "\n")
        return self.heisen.home / "ci.log"


def fails(text, period=2, offset=0):
    return f"[ $((turn % {period})) != {offset} ] || {{ echo {shlex.quote(text)}; exit 134; }}\n"


def joins(heisen):
    return heisen.sql("SELECT id FROM events WHERE kind = 'merged'")


@pytest.mark.parametrize("period", [1, 3])
def test_a_chain_of_renames_is_one_failure(heisen, period):
    forms = [fails(text, period) for text in (FAILURE, NEW_VARIABLE, NEW_FILE)]
    history = History(heisen, [":"] * 4 + [forms[0]] * 4 + [forms[1]] * 3 + [forms[2]] * 4)
    assert history.culprit() == 4
    assert all(f"reworded at {history.commits[index][:12]}" in history.answer["note"] for index in (8, 11))
    assert len(joins(heisen)) == 2
    replay = heisen.json("repro", "--db", heisen.home / "empty.db", "--jobs", 1,
                         *shlex.split(history.answer["command"])[2:], cwd=history.path)
    assert replay["hits"]


@pytest.mark.parametrize("how", ["--like", "--match"])
def test_the_hunted_words_may_be_the_old_or_the_new(heisen, how):
    history = History(heisen, [":"] * 2 + [fails(FAILURE)] * 2 + [fails(NEW_VARIABLE)] * 12)
    assert history.culprit(how, history.log(FAILURE) if how == "--like" else "q->count") == 2


def test_an_undone_join_is_not_made_again(heisen):
    history = History(heisen, [":"] * 2 + [fails(FAILURE)] * 2 + [fails(NEW_VARIABLE)] * 2)
    assert history.culprit() == 2
    heisen.run("undo", joins(heisen)[0][0])
    assert history.culprit("--fresh") == 4
    assert len(joins(heisen)) == 1


def check(name):
    return f"void queue_pop(void) {{\nassert(q->size > 0);\n{name}\nassert(q->count > 0);\n}}\n"


# The words of these come from outside the repository, as a compiled program's come from outside its script.
@pytest.mark.parametrize("before, after, sources", [
    (fails(OTHER_FAILURE), fails(NEW_VARIABLE), {}),
    (fails(FAILURE, 4, 1), fails(FAILURE, 4, 1) + fails(NEW_VARIABLE), {}),
    ("$LIKE", "$LIKE", {0: check("one();"), 4: check("other();")})],
    ids=["unlike", "on every commit", "two checks"])
def test_two_bugs_are_not_joined(heisen, before, after, sources):
    if sources:
        (heisen.home / "old").write_text(fails(FAILURE))
        (heisen.home / "new").write_text(fails(NEW_VARIABLE))
        before, after = (f". {heisen.home}/{name}" for name in ("old", "new"))
    bodies = [before] * 4 + [after] * 3
    history = History(heisen, [{"body": body} | ({"src/queue.c": sources[index]} if index in sources else {})
                               for index, body in enumerate(bodies)])
    assert history.culprit("--like", history.log(NEW_VARIABLE)) == 4
    assert not joins(heisen)
    assert ("does not account for" in (history.answer["note"] or "")) == bool(sources)


def test_verify_joins_a_rename(heisen):
    history = History(heisen, [fails(FAILURE), fails(NEW_VARIABLE)])
    answer = history.run("verify", "--bad", history.commits[0], "--gate", status=1)
    assert answer["verdict"] == "not-fixed" and "only reworded" in answer["note"] and joins(heisen)


RUNNER = """[ -e "$1" ] && grep -q "def $2(" "$1" || { echo 'no tests ran in 0.01s'; exit 5; }
! grep -q race "$1" || [ $((turn % 2)) = 1 ] || { echo "FAILED $1::$2"; echo '1 failed in 0.01s'; exit 1; }
echo '1 passed in 0.01s'
"""


def source(name, last_line):
    return f"import queue\n\ndef {name}():\n    made = queue.Queue()\n    made.put(1)\n    {last_line}\n"


@pytest.mark.parametrize("goal", ["culprit", "fix"])
def test_a_command_that_names_a_renamed_test_follows_it(heisen, goal):
    history = History(heisen, [
        {"body": RUNNER, "test_queue.py": source("test_pop", "pass")}, {},
        {"test_queue.py": source("test_pop", "race")}, {},
        {"test_queue.py": source("test_take", "race")}, {},
        {"test_queue.py": None, "test_ring.py": source("test_take", "race")}, {},
        {"test_ring.py": source("test_take", "pass")}, {}])
    if goal == "culprit":
        assert history.culprit("--bad", history.commits[7], test=["./t.sh", "test_ring.py", "test_take"]) == 2
    else:
        assert history.culprit("--bad", history.commits[2], "--fixed", "main",
                               test=["./t.sh", "test_queue.py", "test_pop"]) == 8
    assert "another name" in history.answer["note"]


def test_a_rename_files_no_second_issue(heisen):
    history = History(heisen, [":"] * 2 + [fails(FAILURE)] * 2 + [fails(NEW_VARIABLE)] * 2)
    with FakeTracker() as tracker:
        bot = Bot(heisen, tracker)
        first = bot.fail(FAILURE, "--commit", history.commits[3])
        assert bot.round() == ["file"]
        heisen.sql("UPDATE clusters SET unhunted_failure_id = NULL")
        bot.configure({"repository": str(history.path), "branches": ["main"], "test": "./t.sh",
                       "hunts": {"measure_runs": 10}})
        bot.fail(NEW_VARIABLE, "--commit", history.commits[5])
        assert bot.round() == []
        daemon = heisen.serve(bot.config)
        daemon.worker("worker")
        daemon.wait_for_hunts(first)
        assert not {"file", "close"} & set(bot.round())
        assert bot.clusters() == {first}
        (told,) = [comment for comment in tracker.comments[1] if "Culprit found" in comment]
        assert "only reworded" in told and history.commits[2] in told


BUG = fails(FAILURE, 1)


@pytest.mark.parametrize("again", [BUG, "true; " + BUG], ids=["same", "rewritten"])
def test_the_landing_that_is_in_force_is_named(heisen, again):
    good = "passes=yes"
    history = History(heisen, [good] * 3 + [BUG] * 20 + [good] + [BUG] * 5 + [good] + [again] * 2)
    assert history.culprit("--good", history.commits[0]) == 30
    assert "undid that" in history.answer["note"]
    runs = history.answer["runs"]
    assert (history.culprit("--good", history.commits[0]), history.answer["runs"]) == (30, runs)


def test_a_revert_that_does_not_help_moves_nothing(heisen):
    history = History(heisen, [{"body": ":", "other": "one\n"}, {}, {"body": BUG, "other": "two\n"}, {}, {},
                               {"other": "one\n"}, {}])
    assert history.culprit("--good", history.commits[0]) == 2


def test_a_branch_that_lacks_the_revert_does_not_mislead(heisen):
    good = "passes=yes"
    history = History(heisen, [good, *[BUG] * 12, good, *[(BUG, [parent]) for parent in (12, 14, 15)],
                               (good, [13, 16]), BUG, BUG])
    assert history.culprit("--good", history.commits[0]) == 18


def test_the_fix_that_is_in_force_is_named(heisen):
    history = History(heisen, [BUG] * 2 + ["passes=yes"] * 20 + [BUG] + ["passes=yes"] * 2)
    assert history.culprit("--bad", history.commits[0], "--fixed", "main") == 23


FLAKY = fails(FAILURE)


@pytest.mark.parametrize("commits, bad, fix", [
    ([FLAKY, FLAKY, (FLAKY, [0, 1]), ":"], 1, 3),
    # A release is merged into the tags' line and the main one. The fix was on a branch that left before both.
    ([FLAKY, FLAKY, FLAKY, (FLAKY, [0, 2]), (FLAKY, [1]), (FLAKY, [4, 2]), (FLAKY, [1]), ":", ":", (":", [5, 8]), ":",
      (":", [3, 10])], 3, 7),
    ([FLAKY, FLAKY, FLAKY, (FLAKY, [1]), FLAKY, ":", ":"], 2, 5)],
    ids=["second parent", "git-flow", "side by side"])
def test_a_fix_is_found_between_release_tags(heisen, commits, bad, fix):
    history = History(heisen, commits)
    assert history.culprit("--bad", history.commits[bad], "--fixed", "main") == fix


def test_a_branch_that_never_had_the_bug_is_no_fix(heisen):
    history = History(heisen, [":", FLAKY, (":", [0]), ":"])
    answer = history.run("bisect", "--bad", history.commits[1], "--fixed", "main")
    assert answer["verdict"] == "inconclusive" and "may never have had it" in answer["note"]


def test_a_bug_that_masks_the_hunted_one_is_told(heisen):
    mask = f"[ $((turn % 14)) = 1 ] || {{ echo {shlex.quote(OTHER_FAILURE)}; exit 134; }}"
    clean, flaky = (f". ./setup\n{line}\n" for line in (":", fails(FAILURE, 3)))
    history = History(heisen, [{"body": clean, "setup": ":\n"}, {}, {"setup": mask + "\n"},
                               {"body": flaky, "setup": ":\n"}, {}])
    answer = history.run("bisect", "--good", history.commits[0])
    assert answer["commits"] == history.commits[2:4] and "--patch" in answer["note"] and "backlog" in answer["note"]
    assert "at the last of them" in answer["proof_lines"][0]
    assert len((heisen.home / "turns-2").read_text()) < 100

    (heisen.home / "fix.diff").write_text(git(history.path, "diff", *history.commits[2:4], "--", "setup") + "\n")
    assert history.culprit("--good", history.commits[0], "--patch", heisen.home / "fix.diff") == 3
