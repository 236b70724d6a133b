"""The pages of hunts, nights and workers."""

import signal

from support.browser import wait_on_page
from support.causes import WithSubmodule, WithToolchains, bisect
from support.planted import FAILURE
from support.programs import wait_for

PLATFORMS = ["linux-x86-64", "linux-arm64"]


def serve(heisen, planted, **settings):
    project = planted.project | {"hunts": {"automatic": False, "measure_runs": 20}} | settings
    return heisen.serve({"projects": {"default": project}})


def test_a_night_shows_what_is_new_worse_or_fixed_and_leads_to_the_others(heisen, plant, browser):
    planted = plant(culprit=6, fixed=18, period=8, broken=[20],
                    changes={12: {"state": "version=12 period=1 offset=0\n"}})
    (heisen.home / "stress.yaml").write_text("scenarios: {calm: {env: {MODE: calm}}}\n")
    daemon = serve(heisen, planted, stress="stress.yaml", nightly={"runs": 8, "scenarios": ["calm"]})
    daemon.worker("one")
    for commit in 2, 8, 12, 19, 20:
        heisen.run("nightly", "--commit", planted.commits[commit], env=daemon.client_env)
    browser.sign_in(heisen)
    browser.click("Nightly")
    browser.wait_for_text("No cell has run", ".heading")
    assert "1 untestable" in browser.text(".heading") and "could not run" in browser.text(".warning")

    for night, change in (4, "fixed"), (3, "worse"), (2, "new"):
        browser.click("Earlier")
        browser.wait_for_text(change, f"[aria-label='Against night {night - 1}'] .badge")
    assert browser.text(".heat .badge") == "new"
    browser.click("1 of 8 failed")
    browser.click("Night 2")
    browser.wait_for_text("Night 2 of", "h1")
    browser.choose("night", 3)
    browser.wait_for_text("Night 3 of", "h1")
    browser.choose("against", 1)
    browser.wait_for_text("new", "[aria-label='Against night 1'] .badge")

    browser.click("q->size > 0")
    browser.wait_for_text("0 in CI, 9 in nights", ".stats")

    # One failure in eight runs may well be missed, and a night that ran nothing is none to go by.
    later = [heisen.json("nightly", "--commit", planted.commits[commit], env=daemon.client_env) for commit in (8, 19)]
    assert [(night["against"], night["changes"][0]["change"]) for night in later] == [(4, "back"), (6, "unseen")]


def test_a_phone_shows_every_cell_of_a_wide_matrix_under_its_names(heisen, plant, browser):
    platforms = [*PLATFORMS, "linux-arm", "windows-x86-64"]
    daemon = serve(heisen, plant(), nightly={"platforms": platforms, "scenarios": ["plain"]})
    daemon.call("POST", "/nightly")
    for platform in platforms:
        cluster = daemon.report(FAILURE, platform=platform, commit="a" * 40, branch="a-branch-with-a-long-name")
    browser.sign_in(heisen)
    browser.emulate(width=390)
    for path, row in ("/nightly", "plain"), (f"/clusters/{cluster}", "no stress"):
        browser.open(daemon.url + path)
        assert not browser.cut_off() and browser.text(".heat tbody th") == row
        names = browser.evaluate(
            "[...document.querySelectorAll('.heat td')].map(cell => getComputedStyle(cell, '::before').content)")
        assert len(names) >= 3 and all("arm" in name or "x86" in name for name in names)


def test_a_cancel_takes_the_other_platforms_along_and_a_resume_elsewhere_shows(heisen, plant, browser):
    daemon = serve(heisen, plant(), platforms=PLATFORMS)
    daemon.call("POST", f"/clusters/{daemon.report(FAILURE)}/hunts")
    browser.sign_in(heisen)
    browser.open(f"{daemon.url}/hunts/1")
    browser.wait_for_text("Hunt 2 on linux-arm64")
    browser.click("Cancel the hunt")
    browser.wait_for_text("Nothing ran", ".stats")
    assert "%" not in browser.text(".stats")
    assert [hunt["state"] for hunt in daemon.call("GET", "/hunts")["hunts"]] == ["cancelled"] * 2
    daemon.call("POST", "/hunts/1/resume")
    browser.wait_for_text("Cancel the hunt")


def test_a_hunt_has_totals_by_commit_and_its_note_and_its_cluster_agrees_with_it(heisen, plant, browser):
    planted = plant()
    daemon = serve(heisen, planted)
    cluster = daemon.report(FAILURE, commit=planted.bad)
    daemon.worker("one")
    hunt = heisen.json("hunt", cluster, env=daemon.client_env)
    heisen.sql("UPDATE hunts SET note = 'another failure may hide this one'")
    browser.sign_in(heisen)
    browser.open(f"{daemon.url}/hunts/1")
    assert browser.text("[role=note]") == "Another failure may hide this one"
    own = [job for job in daemon.call("GET", "/hunts/1/observations", limit=1000)["observations"]
           if job["commit"] == hunt["culprit"]]
    (row,) = [row.text for row in browser.all("[aria-label='Totals by commit'] tr") if "the answer" in row.text]
    assert hunt["culprit"][:8] in row
    assert f"{sum(job['hits'] for job in own)} of {sum(job['runs'] for job in own)}" in row

    heisen.sql("UPDATE observations SET phase = 'reproduce' WHERE phase = 'measure'")
    browser.click("q->size > 0")
    browser.wait_for_text("Reproduced by hunt 1", ".stats")
    assert f"On {hunt['platform']}" in browser.text("[aria-label='Make it fail']")


def test_a_killed_worker_is_silent_and_a_daemon_that_hangs_is_reported_in_view(heisen, browser):
    daemon = heisen.serve({"lease": "1h"})
    worker = daemon.worker("doomed")
    wait_for(lambda: daemon.call("GET", "/workers")["workers"])
    worker.kill()
    browser.sign_in(heisen)
    browser.emulate(height=200)
    browser.click("Workers")

    def silent():
        heisen.sql("UPDATE workers SET seen_ms = (unixepoch() - 180) * 1000")
        return "silent" in browser.text("tbody") and "3 min ago" in browser.text("tbody")

    wait_on_page(silent, "the worker's silence")
    browser.evaluate("scrollTo(0, 1000)")
    daemon.process.send(signal.SIGSTOP)
    try:
        notice = browser.find("#offline:not([hidden])")
        assert browser.evaluate("[scrollY > 100, arguments[0].getBoundingClientRect().top]", notice) == [True, 0]
    finally:
        daemon.process.send(signal.SIGCONT)
    browser.find("#offline[hidden]")


def test_a_hunt_shows_an_answer_inside_a_submodule_and_one_among_values(heisen, browser):
    for folder in "submodule", "values":
        (heisen.home / folder).mkdir()
    project = WithSubmodule(heisen.home / "submodule", seed=1)
    hunt = bisect(heisen, project, "--good", project.commits[0])
    toolchains = WithToolchains(heisen.home / "values", seed=1)
    among_values = bisect(heisen, toolchains, "--values", "CC=" + ",".join(toolchains.values))
    daemon = heisen.serve()
    browser.sign_in(heisen)

    browser.open(f"{daemon.url}/hunts/{hunt['id']}")
    assert project.inner_culprit[:8] in browser.text("[aria-label='Inside the submodule lib'] tbody tr:first-child")
    assert f"lib={project.inner_culprit[:8]}" in browser.text("[aria-label='Totals by commit'] tr:has(.good)")
    browser.open(f"{daemon.url}/hunts/{among_values['id']}")
    assert toolchains.culprit in browser.text("[aria-label='Which value caused it'] tbody tr:first-child")
    assert toolchains.culprit in browser.text("[aria-label='Totals by value'] tr:has(.good)")
    assert "Values in question" in browser.text(".stats") and "undefined" not in browser.text()
