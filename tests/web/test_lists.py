"""The lists of clusters, tests and costs, and the look-up."""

from selenium.webdriver.common.keys import Keys
from support.browser import wait_on_page
from support.ci_results import days_ago, failure_in, results
from support.planted import FAILURE, OTHER_FAILURE


def column(browser, title):
    return browser.evaluate("[...document.querySelectorAll(arguments[0])].map(cell => cell.innerText)",
                            f"td[data-column='{title}']")


def test_counts_and_rank_follow_the_menus_and_the_menus_follow_back(heisen, browser):
    daemon = heisen.serve()
    for run in range(12):
        daemon.report(FAILURE, run=run, arch="arm64" if run == 0 else "x86-64", branch="main")
    for run in range(3):
        daemon.report(OTHER_FAILURE, run=run, arch="arm64", branch="release" if run else "main")
    browser.sign_in(heisen)
    assert column(browser, "Failures") == ["12", "3"]
    browser.choose("arch", "arm64")
    wait_on_page(lambda: column(browser, "Failures") == ["3", "1\nof 12 in all"], "the counts on arm64")
    browser.choose("branch", "release")
    wait_on_page(lambda: column(browser, "Failures") == ["2\nof 3 in all"], "the counts on the branch")

    def controls():
        return browser.evaluate("['q', 'arch', 'branch'].map(name => document.getElementsByName(name)[0].value)")

    browser.driver.back()
    wait_on_page(lambda: len(column(browser, "Failures")) == 2 and controls() == ["", "arm64", ""], "the menus")
    browser.find("[name=q]").send_keys("  backlog ")
    wait_on_page(lambda: column(browser, "Failures") == ["3"], "the search")
    browser.driver.back()
    wait_on_page(lambda: column(browser, "Failures") == ["12", "3"] and controls() == ["", "", ""], "the box")


def test_a_test_shows_every_platform_its_first_failure_and_pull_requests(heisen, browser):
    daemon = heisen.serve()
    daemon.report(results({"queue": FAILURE}), run="early", job="the first", ran_at=days_ago(9), branch="topic",
                  pull_request=True)
    for run in range(8):
        text = results({"socket": OTHER_FAILURE}, ["queue"]) if run else results(passing=["queue", "socket"])
        daemon.call("POST", "/reports", text, run=run, platform="linux-x86-64")
    for run in range(6):
        daemon.report(results({"queue": FAILURE}), run=run, platform="linux-arm")
    browser.sign_in(heisen)
    browser.click("Tests")
    wait_on_page(lambda: column(browser, "Test") == ["socket", "queue"], "the tests by failures")
    browser.choose("sort", "rate")
    wait_on_page(lambda: column(browser, "Test") == ["queue", "socket"], "the tests by rate")
    assert [text.split("\n")[0] for text in column(browser, "Worst rate, 30 days")] == [
        "6 failed linux-arm", "88% linux-x86-64"]

    browser.click("queue")
    browser.wait_for_text("6 failed", ".platforms")
    assert "0 of 8" in browser.text(".platforms") and "1 of them in pull requests" in browser.text()
    first = browser.text("[aria-label='First failure']")
    assert all(text in first for text in ["9 days ago", "the first", "pull request"])


def test_the_cost_page_ranks_flakes_and_says_whether_it_is_getting_better(heisen, browser):
    daemon = heisen.serve()
    daemon.report(failure_in("queue"), run="old", ran_at=days_ago(59))
    for run in range(12):
        daemon.report(failure_in("queue"), run=run, ran_at=days_ago(run + 1))
    for run in range(3):
        daemon.report(failure_in("timer"), run=f"pull {run}", branch=f"topic-{run}", pull_request=True)
        daemon.call("POST", "/reports", results(passing=["all"]), run=f"pull {run}", attempt=2, pull_request=True)
    browser.sign_in(heisen)
    browser.click("Cost")
    browser.wait_for_text("It is getting worse")
    assert browser.text(".stat .value").split("\n") == ["15", "3", "3", "0 s"]
    assert column(browser, "Jobs failed") == ["12", "3"]
    browser.choose("sort", "pull_requests")
    wait_on_page(lambda: column(browser, "Pull requests") == ["3", "0"], "the order by pull requests")
    browser.click("timer_count")
    browser.wait_for_text("Evidence")


def test_a_verdict_goes_with_its_log_or_project(heisen, browser):
    daemon = heisen.serve()
    daemon.report(FAILURE, project="one")
    daemon.report(OTHER_FAILURE, project="two")
    browser.sign_in(heisen)
    browser.open(f"{daemon.url}/lookup?project=one")

    def look_up():
        browser.click("Look up", "main")
        browser.wait_for_text("een before", "#matches")

    browser.find("textarea").send_keys(FAILURE)
    look_up()
    browser.find("textarea").send_keys("\n")
    assert browser.text("#matches") == ""
    look_up()
    browser.find("header [value=two]").click()
    wait_on_page(lambda: browser.text("#matches") == "", "the verdict to go")
    look_up()
    assert "Never seen before" in browser.text("#matches")
    daemon.process.stop()
    browser.find("textarea").send_keys(Keys.CONTROL, Keys.ENTER)
    browser.wait_for_text("does not answer", "form [role=alert]")
    assert browser.text("#matches") == ""


def test_an_address_with_a_stray_slash_or_space_is_still_a_page(heisen, browser):
    daemon = heisen.serve()
    cluster = daemon.report(FAILURE)
    browser.sign_in(heisen)
    for path, title in [("/clusters", "Clusters"), ("/clusters/", "Clusters"), ("/tests/", "Tests"),
                        ("/hunts/", "Hunts"), (f"/clusters/{cluster}/", "q->size"),
                        (f"/clusters/%20{cluster}%20", "q->size"), ("/workers/one/two", "Not found")]:
        browser.open(daemon.url + path)
        assert title in browser.driver.title, path
