"""What admins decide on the pages of clusters and tests."""

from selenium.webdriver.common.keys import Keys
from support.browser import wait_on_page
from support.ci_results import results
from support.planted import FAILURE, OTHER_FAILURE


def test_a_merge_shows_its_target_first_and_an_undo_names_what_is_in_its_way(heisen, browser):
    daemon = heisen.serve()
    muted, other = daemon.report(FAILURE), daemon.report(OTHER_FAILURE)
    browser.sign_in(heisen)
    browser.open(f"{daemon.url}/clusters/{muted}")
    (mute,) = [button for button in browser.all(".heading button") if button.text == "Mute"]
    where = browser.evaluate("(({x, y}) => ({x: x + 20, y: y + 10}))(arguments[0].getBoundingClientRect())", mute)
    # The second click comes once the first has made the button read "Unmute".
    for count in 1, 2:
        for kind in "mousePressed", "mouseReleased":
            browser.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                           where | {"type": kind, "button": "left", "clickCount": count})
        browser.wait_for_text("Unmute")

    browser.open(f"{daemon.url}/clusters/{other}")
    browser.click("Merge…")
    browser.find("[name=into]").send_keys(f" {daemon.url}/clusters/{muted}/ ", Keys.ENTER)
    browser.wait_for_text("merging mutes this bug too", "dialog")
    assert "q->size > 0" in browser.text("dialog") and len(daemon.call("GET", "/clusters")["clusters"]) == 2
    browser.click("Merge", "dialog")
    browser.wait_for_text("merged into")
    assert [event["kind"] for event in daemon.call("GET", f"/clusters/{muted}")["events"][:2]] == ["merged", "muted"]
    browser.all(".timeline button")[-1].click()
    browser.wait_for_text(f"which merged {other} into {muted}", "#toast")


def test_a_cluster_and_a_test_are_quarantined_and_released(heisen, browser):
    daemon = heisen.serve()
    cluster = daemon.report(results({"queue": FAILURE}))
    browser.sign_in(heisen)

    def quarantine(reason):
        browser.click("Quarantine…")
        browser.find("[name=reason]").send_keys(reason)
        browser.find("[name=for]").send_keys(" 3d ", Keys.ENTER)
        browser.wait_for_text(reason, "[aria-label=Quarantine]")

    def in_force():
        return [(each["cluster"], each["expires_at"] - each["created_at"])
                for each in daemon.call("GET", "/quarantines")["quarantines"]]

    browser.click("q->size > 0")
    quarantine("<b>it blocks the release")
    assert in_force() == [(cluster, 3 * 86400)]
    assert browser.text(".timeline li").startswith("Quarantined\n")
    for section in "Clusters", "Tests":
        browser.click(section, "header")
        browser.wait_for_text(section, "h1")
        assert "quarantined" in browser.text("tbody")
    browser.click("queue")
    browser.wait_for_text(f"for the failure {cluster}")
    browser.click("Lift")
    wait_on_page(lambda: not browser.all("[aria-label=Quarantine]"), "the notice to go")
    quarantine("until it is rewritten")
    assert in_force() == [(None, 3 * 86400)]


def test_a_cluster_shows_its_owners_and_which_branches_have_its_fix(heisen, browser):
    daemon = heisen.serve()
    cluster, fix = daemon.report(FAILURE), "f" * 40
    heisen.sql("INSERT INTO issues (cluster_id, tracker, origin, state, number, url, fix_commit, closed_at, routed)"
               " VALUES (?, 'tracker', 'filed', 'fixed', 17, 'https://git.example.org/17', ?, unixepoch() + 1, ?)",
               cluster, fix, '{"owners": ["@acme/queues"]}')
    heisen.sql("INSERT INTO branch_fixes VALUES (1, ?1, 'main', ?1, ?1, unixepoch()),"
               " (1, ?1, 'release', ?1, NULL, unixepoch())", fix)
    browser.sign_in(heisen)
    browser.open(f"{daemon.url}/clusters/{cluster}")
    assert "Owned by @acme/queues" in browser.text(".heading")
    assert browser.text("[aria-label='The fix'] li").split("\n") == ["main", "has it", "release", "lacks it"]
