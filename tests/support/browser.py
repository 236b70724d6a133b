"""Headless Chromium, driven as a person would drive it."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from support.programs import wait_for

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def wait_on_page(condition, what):
    """As wait_for. A page that redraws or reloads at that moment makes the driver raise, which is worth a retry."""
    def attempt():
        try:
            return condition()
        except WebDriverException as problem:
            print(problem.msg)
            return False
    return wait_for(attempt, what)


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        # Chromium does not start as root with its sandbox on.
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.reset()

    def reset(self):
        self.driver.get("about:blank")
        # A full history drops entries that a script made, and Back would then skip them.
        self.driver.execute_cdp_cmd("Page.resetNavigationHistory", {})
        self.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        self.emulate()
        self.complaints()

    def emulate(self, width=1280, height=900, scheme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def open(self, url):
        self.driver.get(url)
        self.find("main:not([aria-busy]) > div")

    def sign_in(self, heisen, *options):
        self.open(heisen.run("sign-in", *options).stdout.strip())
        self.wait_for_text("Sign out", "header")

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return wait_on_page(lambda: self.all(selector), selector)[0]

    def text(self, selector="main"):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map(each => each.innerText).join('\\n')",
                             selector)

    def wait_for_text(self, text, selector="main"):
        wait_on_page(lambda: text in self.text(selector), f"'{text}' in {selector}")

    def click(self, text, within="body"):
        """The first link or button with the text in it."""
        def clicked():
            found = next((each for each in self.all(f"{within} :is(a, button)") if text in each.text), None)
            if found:
                found.click()
            return found
        wait_on_page(clicked, f"'{text}' to click")

    def choose(self, name, value):
        """In a menu, with the focus left on it."""
        def chosen():
            self.find(f"select[name={name}] [value='{value}']").click()
            return True
        wait_on_page(chosen, f"'{value}' to choose")

    def cut_off(self):
        """The tables that do not fit, and the page if it does not."""
        return self.evaluate("""[document.documentElement, ...document.querySelectorAll('.scroll')]
            .filter(each => each.scrollWidth > each.clientWidth).map(each => each.innerText)""")

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def complaints(self):
        """Uncaught errors and breaches of the Content-Security-Policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE" and entry["source"] != "network"]
