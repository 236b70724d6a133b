"""A release that reads logs differently keeps each bug in its cluster. A change of rules stands in for the release."""

import fcntl
import json
import os
import random
import signal

import pytest
from support.fake_tracker import Bot, FakeTracker
from support.programs import wait_for

OWNER_UPGRADE = 2**63 - 4
RULE = """rules:
  - name: invariant
    triggers: ledger is off
    start: 'ledger is off in (?<file>\\S+): (?<expression>[^;]+)(?:; was (?<earlier>.+))?'
    key: [{key}]
    title: 'Ledger {{expression}}'
"""
WHOLE_LOG = """rules:
  - name: audit
    triggers: audit of
    start: 'audit of (?<drawer>\\w+) begins'
    lines: 9
    find: 'ledger is off in \\S+: (?<expression>.+)'
    key: [drawer, expression]
"""


class Releases:
    def __init__(self, heisen):
        self.heisen, self.runs = heisen, 0
        self.config = {"signature_rules": "rules.yaml"}
        (heisen.home / "heisen.yaml").write_text("signature_rules: rules.yaml\n")
        heisen.env["HEISEN_CONFIG"] = str(heisen.home / "heisen.yaml")

    def read_by(self, key):
        (self.heisen.home / "rules.yaml").write_text(RULE.format(key=key))

    def upgrade(self, key):
        self.read_by(key)
        self.heisen.sql("UPDATE daemon SET reader = 'an earlier one'")

    def fail(self, file, expression="coins >= 0", before=""):
        self.runs += 1
        return self.heisen.ingest(f"{before}ledger is off in {file}: {expression}\n", "--run", self.runs)

    def counts(self):
        return {cluster["id"]: cluster["failures"] for cluster in self.heisen.json("list", "--limit", 0)["clusters"]}

    def due(self):
        return self.heisen.sql("SELECT count(*) FROM signatures WHERE upgrade = 'due'")[0][0]


@pytest.fixture
def releases(heisen):
    return Releases(heisen)


def test_ids_merges_and_mutes_hold(heisen, releases):
    releases.read_by("expression")
    kept, merged, muted = (releases.fail("till.c", expression) for expression in ("coins", "notes", "cheques"))
    heisen.run("merge", merged, kept)
    heisen.run("mute", muted)
    releases.upgrade("expression, file")
    assert [releases.fail("till.c", expression) for expression in ("coins", "notes", "cheques")] == [kept, kept, muted]
    assert heisen.json("show", muted)["muted"] and not releases.due()


def test_a_bug_that_comes_before_its_turn_finds_its_cluster_and_files_nothing(heisen, releases):
    with FakeTracker() as tracker:
        bot = Bot(heisen, tracker)
        bot.configure(daily_cap=2)
        (heisen.home / "heisen.yaml").write_text(json.dumps(bot.config | releases.config))
        releases.read_by("expression")
        old, *_ = (releases.fail(file) for file in ("till.c", "till.c", "safe.c", "door.c"))
        assert bot.round() == ["file"]

        releases.upgrade("expression, file")
        os.makedirs(f"{heisen.db}-files", exist_ok=True)
        with open(f"{heisen.db}-files/owners", "a") as owners:
            # Another process seems to be at the upgrade, and gets nowhere.
            fcntl.lockf(owners, fcntl.LOCK_EX, 1, OWNER_UPGRADE)
            assert releases.fail("till.c") == old
            (explained,) = heisen.json("explain", "-", input="ledger is off in safe.c: coins >= 0\n")["failures"]
            assert explained["cluster"] == old
            releases.fail("till.c", "notes >= 0")
            assert "file" not in bot.round() and releases.due()

        assert bot.round().count("file") == 1
        assert sorted(releases.counts().values()) == [1, 1, 1, 3] and releases.counts()[old] == 3


def test_an_excerpt_that_lacks_what_is_read_now_still_leads_to_its_cluster(heisen, releases):
    releases.read_by("expression")
    old = releases.fail("till.c", before="audit of north begins\n")
    releases.upgrade("expression")
    with open(heisen.home / "rules.yaml", "a") as rules:
        rules.write(WHOLE_LOG.removeprefix("rules:\n"))
    assert releases.fail("till.c", "notes are even", before="audit of north begins\n") != old
    assert releases.fail("till.c", before="audit of north begins\n") == old
    assert releases.fail("till.c", before="audit of south begins\n") != old
    heisen.run("recluster")
    assert releases.counts()[old] == 2


def test_a_command_that_lacks_the_rules_spoils_no_cluster(heisen, releases):
    releases.read_by("expression, file")
    old = [releases.fail(file) for file in ("till.c", "safe.c")]
    releases.upgrade("file")
    heisen.run("list", env={"HEISEN_CONFIG": ""})
    assert not releases.due() and [releases.fail(file) for file in ("till.c", "safe.c")] == old


def test_a_key_that_passes_from_one_bug_to_another_merges_nothing(heisen, releases):
    releases.read_by("expression")
    old = [releases.fail("till.c", text) for text in ("coins; was notes", "notes; was cheques", "cheques; was cards")]
    releases.upgrade("expression")
    (heisen.home / "rules.yaml").write_text(RULE.format(key="expression").replace("(?<expression>[^;]+)", "[^;]+")
                                            .replace("<earlier>", "<expression>"))
    assert releases.counts() == dict.fromkeys(old, 1)


@pytest.mark.parametrize("seed", range(2))
def test_a_daemon_that_is_killed_goes_on_and_ends_as_a_new_database_would(heisen, releases, seed):
    choose = random.Random(seed)
    cases = [(f"f{choose.randrange(40)}.c", f"sum_{choose.randrange(700)} ok") for _ in range(1500)]
    releases.read_by("expression")
    heisen.run("ingest", "-", input="".join(
        f"not ok {n} - t{n}\n  ledger is off in {file}: {text}\n" for n, (file, text) in enumerate(cases, 1)))
    releases.upgrade("file")
    daemon = heisen.serve(releases.config)
    daemon.process.stop(signal.SIGKILL)
    daemon.start()
    wait_for(lambda: not releases.due(), "the upgrade")
    files = [file for file, _ in cases]
    assert sorted(releases.counts().values()) == sorted(map(files.count, set(files)))
    assert heisen.json("recluster")["changes"] == []
