"""From an uploaded log to the culprit, with nobody watching."""

import os
import subprocess

from support.planted import FAILURE
from support.programs import BUILD, wait_for


def test_a_report_leads_to_its_culprit_and_a_command_that_reproduces_it(heisen, plant):
    planted = plant(condition='[ "$PRESSURE" = high ]')
    (heisen.home / "stress.yaml").write_text(
        "scenarios:\n  calm: {env: {PRESSURE: low}}\n  rough: {env: {PRESSURE: high, NOISE: 'on'}}\n")
    daemon = heisen.serve({"projects": {"default": planted.project | {"stress": "stress.yaml"}}})
    daemon.worker("one")
    daemon.worker("two")

    cluster = daemon.report(FAILURE, commit=planted.bad, branch="main", job="nightly")
    shown = daemon.wait_for_hunts(cluster)

    assert shown["culprit"]["commit"] == planted.culprit
    assert shown["culprit"]["confidence"] >= 0.95
    assert heisen.sql("SELECT culprit FROM hunts") == [(planted.culprit,)]
    (hits, passes), = heisen.sql("SELECT hits, passes FROM rerun_rates WHERE stress = ?", '["PRESSURE=high"]')
    assert hits + passes == 20 and hits > 0

    text = heisen.run("show", cluster[:4], env=daemon.client_env).stdout
    assert "q->size > 0" in text and planted.culprit in text and f"{hits * 5}% ({hits} of 20; " in text
    command = text.splitlines()[-1]
    assert "PRESSURE=high" in command and "NOISE" not in command
    pasted = subprocess.run(command, shell=True, cwd=planted.path, capture_output=True, text=True,
                            env=heisen.env | {"PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert pasted.returncode == 0 and "reproduced in 50%" in pasted.stdout, pasted.stderr


def test_a_daemon_killed_in_mid_hunt_resumes_and_counts_no_run_twice(heisen, plant):
    # Passing runs of older commits wait at a gate, so the kill surely comes in mid-hunt.
    gate = heisen.home / "gate"
    planted = plant(commits=64, seed=7, on_pass=f'[ "$version" = 63 ] || until [ -e {gate} ]; do sleep 0.02; done')
    daemon = heisen.serve({"projects": {"default": planted.project}})
    daemon.worker("one", slots=2)
    cluster = daemon.report(FAILURE, commit=planted.bad)
    wait_for(lambda: heisen.sql("SELECT 1 FROM observations") and planted.builds() > 1)

    daemon.process.kill()
    assert heisen.sql("SELECT state FROM hunts") == [("running",)]
    gate.touch()
    daemon.start()

    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
    assert heisen.sql("SELECT count(*) FROM hunts") == [(1,)]
    assert heisen.sql("SELECT sum(runs) FROM observations")[0][0] <= planted.runs()
    assert heisen.sql("PRAGMA integrity_check") == [("ok",)]
