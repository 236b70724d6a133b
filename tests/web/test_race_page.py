"""A race's pauses and lines on its cluster's page."""

from support.raced import FAILURE, Raced


def test_the_page_names_the_lines_of_a_race(heisen, browser, tmp_path):
    raced = Raced(tmp_path / "raced", commits=6, culprit=3)
    daemon = heisen.serve({"projects": {"default": raced.project}})
    daemon.worker("one")
    hunt = daemon.wait_for_hunts(daemon.report(FAILURE, commit=raced.commits[-1], branch="main"))["hunts"][0]
    lines = daemon.call("GET", f"/hunts/{hunt['id']}")["source_lines"]
    assert "cache.c:" in lines
    browser.sign_in(heisen)
    browser.click("loads == 1")
    browser.wait_for_text("when a thread is held for")
    browser.wait_for_text(lines.splitlines()[0])
