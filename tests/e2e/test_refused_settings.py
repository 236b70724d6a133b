"""A runtime that refuses a stress setting has not failed a test."""

import pytest
from support.planted import FAILURE

RUNTIME = """#!/bin/sh
for option in $VM_OPTIONS; do
  case $option in
    --gone*) echo "vm: bad option: $option"; exit 9;;
    --odd) echo "vm cannot do that"; exit 1;;
  esac
done
case $VM_OPTIONS in *--crash*) echo "vm $VM_OPTIONS"; kill -SEGV $$;; esac
exec "$@"
"""
PROFILE = """
runtime: {variable: VM_OPTIONS, refusals: '^vm cannot'}
scenarios: {old: {options: --gone}, odd: {options: --odd}, %s}
switches: [--gone-switch]
knobs: [{setting: "--gone-knob={high}", high: 60000}]
"""


@pytest.fixture
def vm(heisen):
    path = heisen.home / "vm"
    path.write_text(RUNTIME)
    path.chmod(0o755)
    (heisen.home / "stress.yaml").write_text(PROFILE % "fine: {options: --fine}")
    return str(path)


def test_repro_drops_the_scenarios_and_says_so(heisen, vm):
    hunt = heisen.json("repro", "--stress", "stress.yaml", "--runs", "5", "--", vm, "true")
    assert hunt["verdict"] == "not-reproduced"
    assert sorted(hunt["note"].splitlines()) == [
        "dropped odd, because the runtime refuses a stress setting: vm cannot do that",
        "dropped old, because the runtime refuses a stress setting: vm: bad option: --gone"]
    assert heisen.sql("SELECT * FROM clusters") == []


def test_a_crash_in_every_run_is_kept_and_minimised(heisen, vm):
    (heisen.home / "stress.yaml").write_text(PROFILE % "fatal: {options: --crash}")
    hunt = heisen.json("repro", "--stress", "stress.yaml", "--minimise", "--runs", "5", "--", vm, "true")
    assert (hunt["verdict"], hunt["stress"], hunt["workarounds"]) == ("reproduced", ["--crash"], [])
    assert "dropped the switch --gone-switch," in hunt["note"] and "dropped the knob --gone-knob=" in hunt["note"]
    assert heisen.sql("SELECT count(*) FROM clusters") == [(1,)]
    assert heisen.sql("SELECT count(*) < 20 FROM observations WHERE refused") == [(1,)]


def test_a_refusal_of_the_users_own_option_is_a_failure(heisen, vm):
    hunt = heisen.json("repro", "--env", "VM_OPTIONS=--gone", "--runs", "5", "--", vm, "true")
    assert hunt["verdict"] == "reproduced"


def test_a_night_and_a_hunt_make_no_cluster_of_a_refusal(heisen, plant, vm):
    planted = plant(commits=8)
    project = {"test": [vm, "./test.sh"], "stress": "stress.yaml", "nightly": {"runs": 2}}
    daemon = heisen.serve({"projects": {"default": planted.project | project}})
    daemon.worker("one")
    night = heisen.json("nightly", "--commit", planted.commits[0], env=daemon.client_env)
    cells = {cell["scenario"]: cell for cell in night["cells"]}
    assert {name for name, cell in cells.items() if cell["state"] == "untestable"} == {"old", "odd"}
    assert "bad option: --gone" in cells["old"]["note"]
    assert heisen.sql("SELECT * FROM clusters") == []

    assert daemon.wait_for_hunts(daemon.report(FAILURE))["culprit"]["commit"] == planted.culprit
    assert heisen.sql("SELECT count(*) FROM clusters") == [(1,)]


def test_no_run_is_recorded_under_a_setting_that_did_not_arrive(heisen):
    (heisen.home / "stress.yaml").write_text(
        "extends: openj9\nonly: [balanced, seeded]\nscenarios: {seeded: {env: {SEED: '1'}}}")
    hunt = heisen.json("repro", "--stress", "stress.yaml", "--runs", "5", "--", "echo", "JVM_OPTIONS: -Xjit")
    assert hunt["note"] == ("dropped balanced, because a stress setting has no effect: "
                            "tkg does not show that the test got -Xgcpolicy:balanced")
    assert heisen.sql("SELECT DISTINCT scenario FROM observations WHERE runs > 0 ORDER BY 1") == [(None,), ("seeded",)]
