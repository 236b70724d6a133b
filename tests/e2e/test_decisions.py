"""Merging, splitting, muting and explaining."""

import random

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
