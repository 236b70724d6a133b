"""Rules change; ids, issues and decisions stay."""

import time

import pytest
from support.planted import FAILURE, OTHER_FAILURE

RULE = """rules:
  - name: invariant
    triggers: INVARIANT BROKEN
    start: 'INVARIANT BROKEN in (?<file>\\S+): (?<expression>.+)'
    key: [{key}]
    title: 'Invariant {title}'
"""


@pytest.fixture
def keyed(heisen):
    """Sets the fields that the user's own rule tells failures apart by."""
    (heisen.home / "heisen.yaml").write_text("signature_rules: rules.yaml\n")
    heisen.env["HEISEN_CONFIG"] = str(heisen.home / "heisen.yaml")
    return lambda *key: (heisen.home / "rules.yaml").write_text(
        RULE.format(key=", ".join(key), title=" ".join(f"{{{name}}}" for name in key)))


def broken(heisen, file, run=1):
    return heisen.ingest(f"INVARIANT BROKEN in {file}: coins >= 0\n", "--run", run)


def clusters(heisen):
    return {cluster["id"]: (cluster["failures"], cluster["signature"]) for cluster in heisen.json("list")["clusters"]}


def test_unchanged_rules_change_nothing(heisen):
    for text in (FAILURE, OTHER_FAILURE, "something odd went wrong\n", ""):
        heisen.ingest(text, "--failed", "--job", "unit")
    heisen.run("repro", "--runs", 2, "--", "sh", "-c", "kill -SEGV $$")
    before = clusters(heisen)
    assert (heisen.json("recluster")["changes"], clusters(heisen)) == ([], before)


def test_a_finer_rule_splits_and_the_larger_part_keeps_the_id_and_the_decisions(heisen, keyed):
    keyed("expression")
    (old,) = {broken(heisen, "till.c", 1), broken(heisen, "till.c", 2), broken(heisen, "safe.c")}
    other = heisen.ingest(FAILURE)
    heisen.run("merge", other, old)
    heisen.run("mute", old)

    keyed("expression", "file")
    heisen.run("recluster")

    new = broken(heisen, "safe.c")
    assert (broken(heisen, "till.c"), heisen.ingest(FAILURE)) == (old, old)
    shown = [heisen.json("show", cluster) for cluster in (old, new)]
    assert [(cluster["failures"], cluster["signature"], cluster["muted"]) for cluster in shown] == [
        (3, "Invariant coins >= 0 till.c", True), (1, "Invariant coins >= 0 safe.c", True)]


def test_a_coarser_rule_merges_under_the_oldest_id_even_after_new_reports(heisen, keyed):
    keyed("expression", "file")
    first, second = broken(heisen, "till.c"), broken(heisen, "safe.c")
    keyed("expression")
    early = broken(heisen, "door.c")

    heisen.run("recluster")

    assert clusters(heisen) == {first: (3, "Invariant coins >= 0")}
    assert {heisen.json("show", alias)["id"] for alias in (second, early)} == {first}
    assert heisen.json("recluster")["changes"] == []


@pytest.mark.parametrize("decision", ["mute", "merge"])
def test_no_undo_takes_apart_what_new_rules_have_joined(heisen, keyed, decision):
    keyed("expression", "file")
    first, second = broken(heisen, "till.c"), broken(heisen, "safe.c")
    made = heisen.json(decision, second, *[first] * (decision == "merge"))
    keyed("expression")
    heisen.run("recluster")

    assert "recluster" in heisen.run("undo", made["id"], status=1).stderr
    shown = heisen.json("show", second)
    assert (shown["id"], shown["failures"], any(event["undoable"] for event in shown["events"])) == (first, 2, False)


def test_joined_signatures_are_as_one_from_the_start_even_if_failures_were_pruned(heisen, keyed):
    now = int(time.time())

    def fill():
        for run, file in enumerate(["till.c", "safe.c", "door.c"] * 4):
            heisen.ingest(f"INVARIANT BROKEN in {file}: coins >= 0\n", "--run", run, "--test", f"pay{run % 5 // 3}",
                          "--arch", "arm", "--ran-at", now - run % 7 * 86400)

    def summary():
        (cluster,) = heisen.json("list")["clusters"]
        shown = heisen.json("show", cluster["id"])
        keys = "signature signatures failures first_seen last_seen trend test tests ci_rate scenarios".split()
        return [shown[key] for key in keys] + [round(shown["impact"], 6)]

    keyed("expression", "file")
    fill()
    heisen.sql("DELETE FROM failures WHERE id > 3")
    keyed("expression")
    heisen.run("recluster")
    joined = summary()
    heisen.env["HEISEN_DB"] = str(heisen.home / "other.db")
    fill()
    assert joined == summary()
