"""The pages in a browser, against a real daemon and real workers."""

import time
from xml.sax.saxutils import escape, quoteattr

import pytest
from selenium.webdriver.common.keys import Keys
from support.ordered import hunt_on_fleet
from support.planted import FAILURE, OTHER_FAILURE
from support.programs import wait_for

MARKUP = "<img src=x onerror=alert(1)><script>document.title='x'</script><b id=injected>&amp;"
CHART = "Chart.getChart(document.querySelector('canvas'))"


def junit(name, failure=None):
    inside = f"<failure>{escape(failure)}</failure>" if failure else ""
    return f"<testsuite><testcase name={quoteattr(name)}>{inside}</testcase></testsuite>"


def serve_planted(heisen, planted, **settings):
    project = planted.project | {"hunts": {"automatic": False, "measure_runs": 20}} | settings
    return heisen.serve({"projects": {"default": project}, "pools": {}})


def rows(browser):
    return len(browser.all("tbody tr"))


def test_from_the_list_to_a_culprit(heisen, plant, browser):
    planted = plant()
    daemon = serve_planted(heisen, planted)
    cluster = daemon.report(FAILURE, commit=planted.bad, branch="main")
    browser.sign_in(heisen)
    browser.click("q->size > 0")
    browser.click("Hunt…")
    browser.click("Start", "dialog")
    browser.wait_for_text("Nothing has run yet")

    browser.evaluate("window.neverReloaded = true")
    daemon.worker("one")
    browser.wait_for_text(f"caused by {planted.culprit[:12]}", "h1")
    assert browser.evaluate("window.neverReloaded")
    assert planted.culprit[:8] in browser.text("[aria-label='Which commit caused it'] tbody tr:first-child")
    browser.find("canvas")
    distribution = daemon.call("GET", "/hunts/1")["distribution"]
    wait_for(lambda: browser.evaluate(f"{CHART}.data.datasets[0].data") == distribution, "the final chart")

    browser.click("q->size > 0")
    browser.wait_for_text(f"Change {planted.culprit_index}", ".stats")
    assert "of 20" in browser.text(".stats")
    browser.driver.execute_cdp_cmd("Browser.grantPermissions",
                                   {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
    browser.click("Copy")
    command = daemon.call("GET", f"/clusters/{cluster}")["command"]
    wait_for(lambda: browser.evaluate("navigator.clipboard.readText()") == command, "the copied command")


def test_a_hunt_is_cancelled_and_resumed_and_a_refusal_is_explained(heisen, plant, browser):
    daemon = serve_planted(heisen, plant())
    browser.sign_in(heisen)
    browser.open(f"{daemon.url}/clusters/{daemon.report(FAILURE)}")
    browser.click("Hunt…")
    browser.find("summary").click()
    browser.find("[name=budget]").send_keys("soon", Keys.ENTER)
    browser.wait_for_text("Budget", "dialog [role=alert]")
    browser.find("[name=budget]").clear()
    browser.click("Start", "dialog")
    browser.click("Cancel the hunt")
    browser.click("Resume…")
    browser.click("Resume", "dialog")
    browser.wait_for_text("Cancel the hunt")
    assert daemon.call("GET", "/hunts/1")["state"] == "running"


def test_a_polluter_is_named_on_the_pages_of_its_hunt_and_cluster(heisen, browser):
    daemon, cluster, _ = hunt_on_fleet(heisen, f"spoils{MARKUP}")
    browser.sign_in(heisen)
    for page in "hunts/1", f"clusters/{cluster['id']}":
        browser.open(f"{daemon.url}/{page}")
        browser.wait_for_text(f"fails after:\n\nspoils{MARKUP}")
    browser.wait_for_text("no stress, among other tests")


def test_markup_in_a_report_is_shown_as_text(heisen, browser):
    daemon = heisen.serve()
    log = f"suite: src/page.c:9: render: Assertion `{MARKUP}' failed."
    daemon.report(junit(MARKUP, log), job="safe", url="https://ci.example.org/1")
    cluster = daemon.report(junit(MARKUP, log), job=MARKUP, branch=MARKUP, url="https://ci.example.org/2")
    heisen.sql("UPDATE reports SET url = 'javascript:alert(1)' WHERE job <> 'safe'")

    def shown_as_text(selector):
        browser.wait_for_text(MARKUP, selector)
        assert not browser.all("main :is(img, script, #injected)")
        return browser.evaluate("[...document.querySelectorAll('main a:not([href^=\"/\"])')].map(a => a.href)")

    browser.sign_in(heisen)
    shown_as_text("tbody")
    browser.open(f"{daemon.url}/clusters/{cluster}")
    assert shown_as_text(".log") == ["https://ci.example.org/1"]
    browser.click(MARKUP, "[aria-label=Tests]")
    browser.wait_for_text("A test of")
    assert set(shown_as_text("h1")) == {"https://ci.example.org/1"}
    browser.click("Look up a log")
    browser.find("textarea").send_keys(log, Keys.CONTROL, Keys.ENTER)
    shown_as_text("#matches")


def test_search_by_keyboard_has_an_address_to_share(heisen, browser):
    daemon = heisen.serve()
    daemon.report(FAILURE)
    wanted = daemon.report(OTHER_FAILURE)
    browser.sign_in(heisen)
    assert rows(browser) == 2
    browser.press("/", "backlog")
    wait_for(lambda: browser.driver.current_url == f"{daemon.url}/?q=backlog" and rows(browser) == 1, "one result")
    assert browser.evaluate("document.activeElement.value") == "backlog"

    browser.open(f"{daemon.url}/?q=backlog")
    browser.press("j", Keys.ENTER)
    browser.wait_for_text(wanted)
    browser.driver.back()
    browser.find("[type=search]").send_keys("zzz")
    browser.click("Clear the filters")
    wait_for(lambda: rows(browser) == 2, "every cluster")
    assert browser.find("[type=search]").get_property("value") == ""


def test_long_lists_come_in_pages(heisen, browser):
    daemon = heisen.serve()
    for length in range(1, 61):
        daemon.report(FAILURE.replace("q->size", "x" * length))
    browser.sign_in(heisen)
    first = set(browser.text("tbody a").splitlines())
    browser.click("Next page")
    wait_for(lambda: rows(browser) == 10, "the second page")
    assert len(first | set(browser.text("tbody a").splitlines())) == 60


def test_merge_split_mute_and_undo(heisen, browser):
    daemon = heisen.serve()
    kept, absorbed = daemon.report(FAILURE), daemon.report(OTHER_FAILURE)
    browser.sign_in(heisen)
    browser.open(f"{daemon.url}/clusters/{absorbed}")
    browser.click("Merge…")
    browser.find("[name=into]").send_keys(f"{daemon.url}/clusters/{kept}?over=commits", Keys.ENTER)
    browser.wait_for_text("q->size > 0", "dialog")
    browser.click("Merge", "dialog")
    browser.wait_for_text(kept, ".heading")
    assert browser.driver.current_url == f"{daemon.url}/clusters/{kept}"
    browser.click("Split…")
    browser.click("Split", "dialog")
    browser.wait_for_text("split off")
    assert len(daemon.call("GET", "/clusters")["clusters"]) == 2

    browser.click("Mute")
    browser.wait_for_text("Unmute")
    browser.click("Undo")
    browser.wait_for_text("Undone: muted")
    assert not daemon.call("GET", f"/clusters/{kept}")["muted"]


def test_rates_are_charted_by_platform_with_their_intervals(heisen, browser):
    daemon = heisen.serve()
    for run in range(8):
        for arch, fails in [("arm64", run >= 6), ("x86-64", False)]:
            daemon.call("POST", "/reports", junit("queue", FAILURE if fails else None), platform=f"linux-{arch}",
                        run=run, commit=f"{run + 1:x}" * 40, ran_at=int(time.time()) - 86400 * (8 - run))
    browser.sign_in(heisen)
    assert "25% linux-arm64\n2 of 8 · 7.1–59%" in browser.text("tbody")
    browser.click("q->size > 0")
    browser.click("By commit")
    browser.find("canvas[style]")
    wait_for(lambda: browser.evaluate(f"{CHART}.data.datasets[0].data") == [0] * 6 + [1] * 2, "a dot for each commit")
    (cluster,) = daemon.call("GET", "/clusters")["clusters"]
    commits = daemon.call("GET", f"/clusters/{cluster['id']}/history")["ci"]["commits"]
    assert browser.evaluate(f"{CHART}.data.datasets[1].data") == [
        pytest.approx(rate["interval"], abs=1e-4) for rate in commits if rate["platform"] == "linux-arm64"]
    browser.click("linux-x86-64", ".platforms")
    wait_for(lambda: browser.evaluate(f"{CHART}.data.datasets[0].data") == [0] * 8, "the other platform")


def test_a_log_is_looked_up_and_not_stored(heisen, browser, tmp_path):
    daemon = heisen.serve()
    daemon.report(FAILURE)
    browser.sign_in(heisen)
    browser.click("Look up a log")
    browser.find("textarea").send_keys(FAILURE, Keys.CONTROL, Keys.ENTER)
    browser.wait_for_text("q->size > 0", "[aria-label='Seen before']")
    (tmp_path / "job.log").write_text(OTHER_FAILURE)
    browser.find("[type=file]").send_keys(str(tmp_path / "job.log"))
    browser.click("Look up", "main")
    browser.wait_for_text("backlog > 0", "[aria-label='Never seen before']")
    assert heisen.sql("SELECT count(*) FROM reports") == [(1,)]


def test_empty_pages_say_what_to_do_next(heisen, browser):
    daemon = heisen.serve({"pools": {}})
    browser.sign_in(heisen)
    for path, advice in [("/", "heisen ingest"), ("/hunts", "start a hunt"), ("/tests", "heisen ingest"),
                         ("/nightly", "heisen nightly"), ("/workers", "heisen-worker"),
                         ("/clusters/ffff", "Go to the clusters"), ("/hunts/9", "There is no hunt 9")]:
        browser.open(daemon.url + path)
        assert advice in browser.text(".empty")


def test_every_page_fits_a_phone_and_loads_nothing_from_elsewhere(heisen, plant, browser):
    planted = plant()
    daemon = serve_planted(heisen, planted, nightly={"tests": ["queue"], "runs": 4})
    cluster = daemon.report(junit("queue", FAILURE), commit=planted.bad, branch="main")
    daemon.call("POST", "/reports", junit("queue"))
    daemon.worker("one")
    heisen.run("hunt", cluster, env=daemon.client_env)
    heisen.run("nightly", env=daemon.client_env)
    browser.sign_in(heisen)
    browser.emulate(width=360, scheme="dark")
    for path, text in [("/", "blamed"), (f"/clusters/{cluster}", "heisen repro"), ("/hunts", "culprit found"),
                       ("/hunts/1", "Finished jobs"), ("/tests", "queue"), ("/tests?name=queue", "1 of 2"),
                       ("/nightly", "2 of 4 failed"), ("/workers", "one"), ("/lookup", "not stored"),
                       ("/cost", "What costs most")]:
        browser.open(daemon.url + path)
        assert text in browser.text(), path
        assert not browser.cut_off(), path
        loaded = browser.evaluate("performance.getEntriesByType('resource').map(each => each.name)")
        assert loaded and all(url.startswith(daemon.url + "/") for url in loaded)


def test_a_live_page_outlasts_a_restart_of_the_daemon(heisen, browser):
    daemon = heisen.serve({"pools": {}})
    browser.sign_in(heisen)
    browser.click("Workers")
    browser.wait_for_text("No workers")
    daemon.process.stop()
    browser.find("#offline:not([hidden])")
    assert "No workers" in browser.text()
    daemon.start()
    daemon.worker("latecomer")
    browser.wait_for_text("latecomer")
    assert browser.all("#offline[hidden]")


def test_a_cluster_links_to_its_issue(heisen, browser):
    daemon = heisen.serve()
    heisen.sql("INSERT INTO issues (cluster_id, tracker, origin, state, number, url)"
               " VALUES (?, 'tracker', 'linked', 'open', 17, 'https://git.example.org/issues/17')",
               daemon.report(FAILURE))
    browser.sign_in(heisen)
    assert browser.text("tbody [href='https://git.example.org/issues/17']") == "#17"
    browser.click("q->size > 0")
    browser.find(".heading [href='https://git.example.org/issues/17']")
