"""A test has one name, and its failure one cluster, whether a log or a result file tells of it."""

import json
import subprocess
import sys
from xml.sax.saxutils import escape, quoteattr

import pytest

JEST = "assert.equal(received, expected)\n\nExpected value to be equal to:\n  2\n    at Object.equal (a.test.js:1:82)\n"
MOCHA = "AssertionError [ERR_ASSERTION]: 1 == 2\n      at Context.<anonymous> (m/a.js:1:82)\n"
PANIC = "thread 'sums' (31496) panicked at tests/it.rs:1:18:\nassertion failed: 2 > 3\n"
GO = "=== RUN   TestTotal\n    a_test.go:3: lost\n--- FAIL: TestTotal (0.00s)\n"
JAVA = "java.lang.AssertionError: lost\n\tat com.shop.TillTest.counts(TillTest.java:4)\n"
DOTNET = "System.InvalidOperationException : lost\n   at Shop.TillTest.Counts() in /src/TillTest.cs:line 4\n"


def case(classname, name, failure=None, more=""):
    inside = f"<failure>{escape(failure)}</failure>" if failure else ""
    return f"<testcase classname={quoteattr(classname)} name={quoteattr(name)} {more}>{inside}</testcase>"


def suite(*cases, name=""):
    return f'<testsuite name="{name}">{"".join(cases)}</testsuite>'


def counts(heisen):
    return heisen.sql("SELECT name, sum(passed), sum(failed) FROM test_results JOIN tests ON id = test_id GROUP BY id")


def harness(name, log, classname, filed_name, failure, more="", suite_name=""):
    return name, log, *(suite(case(classname, filed_name, text, more), name=suite_name) for text in (None, failure))


HARNESSES = {
    "jest": harness("Cart › adds tax", f"  ● Cart › adds tax\n\n    {JEST}", "Cart adds tax", "Cart adds tax", JEST),
    "mocha": harness("Cart adds tax", f"  1 failing\n\n  1) Cart\n       adds tax:\n\n      {MOCHA}", "Cart",
                     "adds tax", MOCHA, suite_name="Mocha Tests"),
    "mocha-junit-reporter": harness("Cart adds tax", f"  1 failing\n\n  1) Cart\n       adds tax:\n\n      {MOCHA}",
                                    "adds tax", "Cart adds tax", MOCHA),
    "vitest": harness("a.test.js > Cart > adds", f" FAIL  a.test.js > Cart > adds\n{MOCHA}", "a.test.js", "Cart > adds",
                      MOCHA),
    "gotestsum": harness("example.org/shop.TestTotal", GO, "example.org/shop", "TestTotal", GO),
    "nextest": harness("shop::it.sums", f"   FAIL [   0.073s] (1/2) shop::it sums\n  stderr ───\n\n{PANIC}", "shop::it",
                       "sums", PANIC),
    "googletest": harness("Queue.Queue", "[ RUN      ] Queue.Queue\nt.cc:6: Failure\nFailed\n"
                          "[  FAILED  ] Queue.Queue (0 ms)\n", "Queue", "Queue", "t.cc:6\nFailed",
                          'status="run" result="completed"'),
    "gradle": harness("com.shop.TillTest.counts()", f"TillTest > counts() FAILED\n    {JAVA}", "com.shop.TillTest",
                      "counts()", JAVA),
    "nunit": harness("Shop.TillTest.Counts", f"  Failed Counts [3 ms]\n  Error Message:\n   {DOTNET}", "Shop.TillTest",
                     "Counts", DOTNET),
}


@pytest.mark.parametrize("name, log, passing, failing", HARNESSES.values(), ids=HARNESSES)
def test_passes_meet_failures(heisen, name, log, passing, failing):
    heisen.run("ingest", "-", input=passing)
    assert heisen.ingest(log, "--run", 1) == heisen.ingest(failing, "--run", 2)
    assert counts(heisen) == [(name, 1, 2)]


def test_pytest(heisen):
    (heisen.home / "tests/unit").mkdir(parents=True)
    (heisen.home / "tests/test_a.py").write_text("""import os, pytest
def test_same(): assert "OK" in os.environ
class TestB:
    @pytest.mark.parametrize("x", ["a.b/c::d e"])
    def test_c(self, x): assert "OK" in os.environ
""")
    (heisen.home / "tests/unit/test_other.py").write_text("import os\ndef test_same(): os.environ['OK']\n")
    ids = ["tests/test_a.py::TestB::test_c[a.b/c::d e]", "tests/test_a.py::test_same",
           "tests/unit/test_other.py::test_same"]

    def run(results, **env):
        return subprocess.run([sys.executable, "-B", "-m", "pytest", "--junitxml", results], cwd=heisen.home, env=env,
                              capture_output=True, text=True).stdout
    run("passed.xml", OK="1")
    log = run("failed.xml")
    heisen.run("ingest", "--branch", "main", "passed.xml", "failed.xml")
    heisen.run("ingest", "--branch", "main", "--run", 2, "-", input=log)
    assert sorted(counts(heisen)) == [(name, 1, 2) for name in ids]
    assert heisen.json("history", "tests.test_a.test_same")["name"] == ids[1]


def test_check_knows_a_test_by_either_name(heisen):
    name, log, passing, failing = HARNESSES["gotestsum"]
    for run in range(8):
        heisen.run("ingest", "--branch", "main", "--run", run, "-", input=passing if run < 1 else failing)
    (failure,) = heisen.json("check", "--target", "main", "-", input=log, status=1)["failures"]
    assert failure["test"] == name and "fails every time" in failure["reason"]


def test_an_ending_that_two_tests_share_stands_for_neither(heisen):
    events = [{"Action": "pass", "Package": package, "Test": "TestTotal"} for package in ("shop/a", "shop/b")]
    heisen.run("ingest", "-", input="".join(json.dumps(event) + "\n" for event in events))
    heisen.ingest(GO)
    assert counts(heisen) == [("shop/a.TestTotal", 1, 0), ("shop/b.TestTotal", 1, 0), ("TestTotal", 0, 1)]


def test_a_log_that_comes_first_splits_only_its_own_failure(heisen):
    name, log, passing, _ = HARNESSES["gotestsum"]
    for run, report in enumerate([log, passing, log]):
        heisen.run("ingest", "--run", run, "-", input=report)
    assert counts(heisen) == [("TestTotal", 0, 1), (name, 1, 1)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_go_test_does_not_fail_again_for_its_subtest(heisen, order):
    cases = [case("shop", "TestTotal", "=== RUN   TestTotal\n--- FAIL: TestTotal (0.00s)\n"),
             case("shop", "TestTotal/a/b", GO.replace("TestTotal", "TestTotal/a/b")),
             case("shop", "TestMute", "=== RUN   TestMute\n--- FAIL: TestMute (0.00s)\n")]
    failures = heisen.json("ingest", "-", input=suite(*cases[::order]))["failures"]
    assert [failure["test"] for failure in failures] == ["shop.TestTotal/a/b", "shop.TestMute"]
