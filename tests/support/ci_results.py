"""Result files of one or a few tests, and failures that differ by a word."""

import time
from xml.sax.saxutils import escape, quoteattr


def failure_in(word):
    return f"suite: src/{word}.c:12: {word}_update: Assertion `{word}_count > 0' failed."


def results(failing=None, passing=(), retried=None):
    """failing and retried map tests to their failures. A retried one passed in the end."""
    cases = [f"<testcase name={quoteattr(name)}><{tag}>{escape(text)}</{tag}></testcase>"
             for tag, tests in [("failure", failing), ("flakyFailure", retried)]
             for name, text in (tests or {}).items()]
    cases += [f"<testcase name={quoteattr(name)}/>" for name in passing]
    return f"<testsuite>{''.join(cases)}</testsuite>"


def days_ago(days):
    return int(time.time()) - 86400 * days
