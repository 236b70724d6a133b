import time
from pathlib import Path

import pytest
from support.ci_results import failure_in
from support.openapi import Api
from support.planted import FAILURE, OTHER_FAILURE
from support.programs import wait_for


@pytest.fixture
def project(heisen, plant):
    planted = plant(culprit=12, condition='[ "$MODE$HEISEN_TEST" = roughqueue ]')
    (heisen.home / "stress.yaml").write_text("scenarios: {calm: {env: {MODE: calm}}, rough: {env: {MODE: rough}}}\n")
    planted.project |= {"stress": "stress.yaml", "nightly": {"tests": ["queue", "socket"], "runs": 6}}
    return planted


def test_a_new_failure_is_hunted_from_the_last_quiet_night(heisen, project):
    daemon = heisen.serve({"projects": {"default": project.project}})
    daemon.worker("one", slots=2)
    quiet = heisen.json("nightly", "--commit", project.commits[8], env=daemon.client_env)
    assert [(cell["state"], cell["runs"], cell["failures"]) for cell in quiet["cells"]] == [("finished", 6, 0)] * 6

    night = heisen.json("nightly", env=daemon.client_env)
    (cell,) = [cell for cell in night["cells"] if cell["failures"]]
    assert (night["commit"], cell["test"], cell["scenario"], cell["runs"]) == (project.bad, "queue", "rough", 6)

    (cluster,) = cell["clusters"]
    culprit = wait_for(lambda: daemon.call("GET", f"/clusters/{cluster}")["culprit"])
    hunt = daemon.call("GET", f"/hunts/{culprit['hunt']}")
    assert (hunt["culprit"], hunt["old"], hunt["stress"]) == (project.culprit, [project.commits[8]], ["MODE=rough"])
    digest = heisen.json("digest", env=daemon.client_env)
    assert [entry["cluster"] for entry in digest["new"] + digest["culprits"]] == [cluster, cluster]


def test_a_nights_failures_count_as_cis_do(heisen, project):
    daemon = heisen.serve({"projects": {"default": project.project | {"hunts": {"automatic": False}}}})
    daemon.worker("one", slots=2)
    failures = sum(cell["failures"] for cell in heisen.json("nightly", env=daemon.client_env)["cells"])
    (cluster,) = heisen.json("list")["clusters"]
    assert failures == cluster["failures"] == cluster["nightly_failures"] == sum(cluster["trend"]) > 0
    assert (cluster["rerun_failures"], cluster["impact"]) == (0, pytest.approx(failures, rel=0.1))
    assert cluster["state"] == "reproduced"
    (on_main,) = heisen.json("list", "--branch", "main")["clusters"]
    assert (on_main["failures"], on_main["nightly_failures"]) == (failures, failures)
    assert f"0 in CI, {failures} in nightly runs, 0 in reruns" in heisen.run("show", cluster["id"]).stdout
    assert len(daemon.call("GET", f"/clusters/{cluster['id']}/failures")["failures"]) == failures


def test_a_night_that_was_quiet_by_luck_does_not_hide_the_culprit(heisen, plant):
    # One run at a commit that fails every other time: the seed makes that run a pass.
    planted = plant(culprit=4, changes={16: {"state": "version=16 period=2 offset=0\n"},
                                        23: {"state": "version=23 period=2 offset=1\n"}})
    daemon = heisen.serve({"projects": {"default": planted.project | {"nightly": {"runs": 1}}}})
    daemon.worker("one")
    assert heisen.json("nightly", "--commit", planted.commits[16], env=daemon.client_env)["cells"][0]["failures"] == 0
    (cluster,) = heisen.json("nightly", env=daemon.client_env)["cells"][0]["clusters"]
    assert wait_for(lambda: daemon.call("GET", f"/clusters/{cluster}")["culprit"])["commit"] == planted.culprit


def test_a_nights_failure_is_hunted_under_its_scenario_even_if_that_has_host_settings(heisen, project):
    (heisen.home / "stress.yaml").write_text("scenarios: {rough: {env: {MODE: rough}, host: {nice: 1}}}\n")
    daemon = heisen.serve({"projects": {"default": project.project}})
    daemon.worker("one")
    heisen.run("nightly", env=daemon.client_env)
    first = "SELECT scenario FROM observations JOIN hunts h ON h.id = hunt_id WHERE origin = 'automatic' LIMIT 1"
    assert wait_for(lambda: heisen.sql(first)) == [("rough",)]


def test_a_night_ends_on_time_and_says_what_it_did_not_attempt(heisen, project):
    daemon = heisen.serve({"projects": {"default": project.project}})
    night = heisen.json("nightly", "--budget", "1s", env=daemon.client_env)
    assert (night["note"], {cell["state"] for cell in night["cells"]}) == ("the night's time ran out",
                                                                           {"not-attempted"})
    assert "Night 1 (default) finished 0 of 6 cells" in heisen.run("digest").stdout
    assert Api(daemon).get("/digest")["nights"][0]["note"]


def test_a_night_needs_no_daemon(heisen, project):
    heisen.serve({"projects": {"default": project.project}}).process.stop()
    assert "5 of them quiet" in heisen.run("nightly").stdout


def test_a_scenario_that_the_profile_lacks_is_refused_at_once(heisen, project):
    daemon = heisen.serve({"projects": {"default": project.project | {"nightly": {"scenarios": ["plain", "ruogh"]}}}})
    assert "'ruogh'" in heisen.run("nightly", env=daemon.client_env, status=1).stderr
    assert heisen.sql("SELECT count(*) FROM nights") == [(0,)]


def test_the_digest_tells_a_worse_day_from_a_busy_one(heisen, plant):
    daemon = heisen.serve({"projects": {"default": plant().project}})
    now = int(time.time())
    for run in range(70):
        log = "\n".join([FAILURE] * (run == 0) + [OTHER_FAILURE] * (run % 2))
        daemon.call("POST", "/reports", log, run=run, ran_at=now - 2 * 86400 - 3600 * run)
    for run in range(40):
        daemon.call("POST", "/reports", "\n".join([FAILURE] * (run < 25) + [OTHER_FAILURE] * (run % 2)), run=100 + run)
    worse = daemon.report(FAILURE)

    wait_for(lambda: len(heisen.json("digest")["stalled"]) == 2)
    digest = heisen.json("digest")
    assert (digest["new"], [entry["cluster"] for entry in digest["worse"]]) == ([], [worse])
    text = heisen.run("digest").stdout
    assert "## Worse" in text and "no worker serves" in text


def test_a_night_outlasts_an_outage_of_a_repository_that_has_worked(heisen, plant):
    planted = plant()
    repository = Path(planted.project["repository"])
    daemon = heisen.serve({"projects": {"default": planted.project | {"nightly": {"runs": 1}}}})
    daemon.worker("one")
    away = repository.rename(repository.with_name("away"))
    assert "fetch" in heisen.run("nightly", env=daemon.client_env, status=1).stderr
    away.rename(repository)
    assert heisen.json("nightly", env=daemon.client_env)["state"] == "finished"

    repository.rename(away)
    path = f"/nightly/{daemon.call('POST', '/nightly')['id']}"
    assert "fetch" in wait_for(lambda: daemon.call("GET", path)["note"])
    away.rename(repository)
    wait_for(lambda: daemon.call("GET", path)["state"] != "running")
    night = daemon.call("GET", path)
    assert (night["state"], night["note"], night["commit"]) == ("finished", None, planted.bad)


def test_hunts_that_spent_the_days_budget_leave_the_night_its_own(heisen, plant):
    daemon = heisen.serve({"projects": {"default": plant().project | {"nightly": {"runs": 1}}}})
    daemon.call("POST", "/reports", "1..1\nok 1 pop\n")
    heisen.sql("INSERT INTO spending SELECT 1, unixepoch() / 86400 + column1, 1e9, 0 FROM (VALUES (0), (1))")
    daemon.worker("one")
    assert [cell["state"] for cell in heisen.json("nightly", env=daemon.client_env)["cells"]] == ["finished"]
    daemon.process.wait_for_output('night-ended: project=default night=1 state="finished"')


def test_the_digest_leads_with_what_came_back_and_is_bounded(heisen, plant):
    planted = plant(culprit=3, fixed=17)
    daemon = heisen.serve({"projects": {"default": planted.project | {"hunts": {"automatic": False}}}})
    daemon.worker("one")
    cluster = daemon.report(FAILURE, commit=planted.commits[9], ran_at=int(time.time()) - 3 * 86400)
    assert heisen.json("verify", cluster, env=daemon.client_env)["verdict"] == "fixed"
    daemon.process.wait_for_output(f'hunt-finished: project=default cluster={cluster} .*hunt=1 .*verdict="fixed"')
    digest = heisen.json("digest")
    assert (digest["back"], [entry["cluster"] for entry in digest["fixed"]]) == ([], [cluster])
    cost = heisen.json("cost")
    assert 0 < cost["clusters"][0]["seconds"] == pytest.approx(cost["total"]["seconds"])

    heisen.sql("UPDATE hunts SET ended_at = ended_at - 10")
    daemon.report(FAILURE, commit=planted.bad)
    daemon.call("POST", "/reports", "\n".join(failure_in("x" * length) for length in range(1, 24)))
    digest = Api(daemon).get("/digest")
    assert ([entry["cluster"] for entry in digest["back"]], digest["fixed"]) == ([cluster], [])
    assert (len(digest["new"]), digest["omitted"]) == (20, {"new": 3})
    text = heisen.run("digest").stdout
    assert text.split("## ")[1].startswith("Came back") and "- and 3 more" in text
