"""Signing in and out in a browser, and what other sites can do with a visitor's session."""

import functools
import http.server
import threading

from selenium.webdriver.common.keys import Keys
from support.planted import FAILURE


def test_the_link_of_the_first_start_works_once_and_leaves_no_secret_behind(heisen, browser):
    daemon = heisen.serve()
    link = daemon.process.wait_for_output(r"sign in at (\S+)")[1]
    browser.open(link)
    browser.wait_for_text("No failures yet")
    visited = browser.driver.execute_cdp_cmd("Page.getNavigationHistory", {})["entries"]
    assert not [entry for entry in visited if link.split("#")[1] in entry["url"]]
    assert browser.evaluate("[document.cookie, localStorage.length, sessionStorage.length]") == ["", 0, 0]

    browser.click("Sign out")
    browser.wait_for_text("heisen sign-in")
    browser.open(link)
    browser.wait_for_text("used up", "[role=alert]")


def test_a_pasted_token_leads_to_the_page_that_was_asked_for_until_it_is_revoked(heisen, browser):
    daemon = heisen.serve()
    cluster, token = daemon.report(FAILURE), daemon.call("POST", "/tokens", role="read")
    browser.open(f"{daemon.url}/clusters/{cluster}")
    assert "q->size" not in browser.text("body")
    browser.press(f" {token['token']} ", Keys.ENTER)
    browser.wait_for_text("q->size > 0", "h1")
    assert browser.text("main button") == "Copy"

    daemon.call("DELETE", f"/tokens/{token['id']}")
    browser.click("Hunts")
    browser.wait_for_text("Sign in", "h1")


def test_open_reading_shows_the_pages_without_the_controls(heisen, browser):
    daemon = heisen.serve({"web": {"open_reading": True}})
    browser.open(f"{daemon.url}/clusters/{daemon.report(FAILURE)}")
    assert "q->size > 0" in browser.text("h1") and browser.text("main button") == "Copy"
    browser.click("Sign in")
    browser.find("[name=token]").send_keys(daemon.admin, Keys.ENTER)
    browser.wait_for_text("Hunt…")


def test_a_page_on_another_port_cannot_use_the_session(heisen, browser, tmp_path):
    """SameSite does not tell ports apart, so the browser does send the cookie."""
    daemon = heisen.serve()
    cluster = daemon.report(FAILURE)
    mute = f"{daemon.url}/api/v1/clusters/{cluster}/mute"
    browser.sign_in(heisen)
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text(f'<form method="post" action="{mute}"><button>Go</button></form>')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        browser.driver.get(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    for url, method in [(mute, "POST"), (f"{daemon.url}/api/v1/clusters", "GET")]:
        assert browser.evaluate("""fetch(arguments[0], {method: arguments[1], credentials: "include",
            headers: arguments[1] == "POST" ? {"X-Heisen-Page": "1"} : {}}).then(() => "read", () => "refused")""",
                                url, method) == "refused"
    browser.click("Go")
    browser.wait_for_text("forbidden", "body")
    assert not daemon.call("GET", f"/clusters/{cluster}")["muted"]
    assert all("CORS" in complaint for complaint in browser.complaints())


def test_a_link_in_another_tab_leads_to_the_page_that_was_asked_for(heisen, browser):
    daemon = heisen.serve()
    wanted = f"{daemon.url}/clusters/{daemon.report(FAILURE)}?over=commits"
    browser.open(wanted)
    browser.wait_for_text("Sign in", "h1")
    browser.driver.switch_to.new_window("tab")
    browser.sign_in(heisen)
    assert (browser.driver.current_url, browser.evaluate("localStorage.length")) == (wanted, 0)
    browser.driver.close()
    browser.driver.switch_to.window(browser.driver.window_handles[0])


def test_a_change_after_the_session_has_ended_offers_to_sign_in(heisen, browser):
    daemon = heisen.serve()
    browser.sign_in(heisen)
    browser.open(f"{daemon.url}/clusters/{daemon.report(FAILURE)}")
    heisen.sql("DELETE FROM sessions")
    browser.click("Mute")
    browser.wait_for_text("Your session has ended", "#toast")
    browser.click("Hunt…")
    browser.click("Start", "dialog")
    browser.click("Sign in", "dialog")
    browser.find("[name=token]").send_keys(daemon.admin, Keys.ENTER)
    browser.wait_for_text("q->size > 0", "h1")
