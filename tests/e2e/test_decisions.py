"""Merging, splitting, muting and explaining."""

import random

import pytest
from support.planted import FAILURE, OTHER_FAILURE


def assertion(expression, file="src/queue.c"):
    return f"suite: {file}:41: queue_pop: Assertion `{expression}' failed."


def counts(heisen):
    return {cluster["id"]: cluster["failures"] for cluster in heisen.json("list")["clusters"]}


def test_a_merged_id_stays_as_an_alias_and_a_split_gives_it_back(heisen):
    one, two = heisen.ingest(FAILURE), heisen.ingest(OTHER_FAILURE)
    heisen.run("merge", one, two)
    assert counts(heisen) == {two: 2}
    assert heisen.json("show", one)["id"] == heisen.ingest(FAILURE) == two

    heisen.run("split", two, one)
    assert counts(heisen) == {one: 1, two: 1}
    assert "has one signature" in heisen.run("split", two, one, status=1).stderr


def test_undoing_every_decision_in_reverse_restores_every_state(heisen):
    rng = random.Random(11)
    for number in range(5):
        heisen.ingest(assertion(f"limit_{'abcde'[number]} > size"))

    def state():
        return heisen.sql("SELECT s.key, c.id, c.muted FROM signatures s JOIN clusters c ON c.id = s.cluster_id"
                          " WHERE c.merged_into IS NULL ORDER BY 1")

    steps = []
    for _ in range(30):
        before = state()
        (key, cluster, muted), (_, other, _) = rng.sample(before, 2)
        words = ("mute", cluster, *["--off"] * muted) if rng.random() < 0.2 else \
            ("split", cluster, key) if cluster == other else ("merge", cluster, other)
        steps.append((heisen.json(*words)["id"], before))
        assert len(state()) == 5 and state() != before
    assert "first" in heisen.run("undo", steps[0][0], status=1).stderr
    for decision, before in reversed(steps):
        heisen.run("undo", decision)
        assert state() == before
    assert "already undone" in heisen.run("undo", steps[0][0], status=1).stderr


def test_clusters_of_different_projects_stay_apart(heisen):
    assert "different projects" in heisen.run("merge", heisen.ingest(FAILURE, "--project", "a"),
                                              heisen.ingest(FAILURE, "--project", "b"), status=1).stderr


def test_a_look_alike_is_a_hint_and_not_a_merge(heisen):
    moved = [heisen.ingest(assertion("entry->owner == self", file)) for file in ("src/lock.c", "src/mutex.c")]
    heisen.ingest(assertion("count > 0", "src/lock.c"))
    assert [similar["id"] for similar in heisen.json("show", moved[0])["similar"]] == [moved[1]]


def test_explain_shows_the_rule_and_the_lines_and_stores_nothing(heisen):
    (failure,) = heisen.json("explain", "-", input=f"starting\nstill fine\n{FAILURE}\n")["failures"]
    assert (failure["lines"][0], failure["fields"]["expression"], failure["cluster"]) == (3, "q->size > 0", None)
    assert f"{failure['rule']}, on lines 3 to" in heisen.run("explain", "-", input=f"\n\n{FAILURE}\n").stdout
    assert heisen.sql("SELECT count(*) FROM signatures") == [(0,)]


def test_a_failure_that_waits_for_a_hunt_goes_with_its_signature(heisen):
    def waiting():
        return heisen.sql("SELECT id FROM clusters WHERE unhunted_failure_id")

    old, new = heisen.ingest(FAILURE, "--backfill"), heisen.ingest(OTHER_FAILURE)
    heisen.run("merge", new, old)
    assert waiting() == [(old,)]
    heisen.run("split", old, new)
    assert waiting() == [(new,)]


def test_each_bug_has_its_own_id_whatever_was_merged_split_and_undone(heisen):
    rng = random.Random(5)
    homes = [heisen.ingest(assertion(f"limit_{letter} > size")) for letter in "abcde"]
    keys = {home: heisen.json("show", home)["signatures"][0]["key"] for home in homes}
    groups, steps = {home: {home} for home in homes}, []
    for _ in range(60):
        one, other = rng.sample(homes, 2)
        if steps and rng.random() < 0.2:
            decision, groups = steps.pop()
            heisen.run("undo", decision)
        elif other in groups[one]:
            steps.append((heisen.json("split", other, keys[one])["id"], groups))
            groups = {home: group - {one} for home, group in groups.items()} | {one: {one}}
        else:
            steps.append((heisen.json("merge", one, other)["id"], groups))
            both = groups[one] | groups[other]
            groups = groups | {home: both for home in both}
        led_to = heisen.sql("SELECT c.id, s.key FROM clusters c JOIN signatures s ON s.cluster_id = c.current_id")
        assert set(led_to) == {(home, keys[member]) for home in homes for member in groups[home]}


@pytest.mark.parametrize("merged_first", [False, True], ids=["hunted apart", "hunted while merged"])
def test_a_hunts_answers_stay_with_its_bug(heisen, plant, merged_first):
    planted = plant()
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"automatic": False}}}})
    daemon.worker("one")
    hunted, other = (daemon.report(text, commit=planted.bad) for text in (FAILURE, OTHER_FAILURE))
    if merged_first:
        heisen.run("merge", hunted, other)
    heisen.run("hunt", hunted, env=daemon.client_env)
    if merged_first:
        heisen.run("split", other, other)

    def answers(cluster):
        shown = heisen.json("show", cluster)
        return shown["id"], shown["culprit"], shown["command"], shown["rerun_rate"]

    before = answers(hunted)
    assert before[1]["commit"] == planted.culprit and all(before)
    for source, into, leaving in (other, hunted, hunted), (hunted, other, other), (hunted, other, hunted):
        heisen.run("merge", source, into)
        heisen.run("split", into, leaving)
        assert (answers(hunted), answers(other)) == (before, (other, None, None, None))
