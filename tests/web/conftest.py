import pytest
from support.browser import Browser


@pytest.fixture(scope="session")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium, heisen):
    """It fails a test whose pages threw an error or broke their own Content-Security-Policy."""
    yield chromium
    complaints = chromium.complaints()
    print(f"--- the page\n{chromium.text('body')}")
    chromium.reset()
    assert not complaints
