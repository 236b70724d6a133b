"""The general reader, with and without the rules for particular harnesses."""

import pytest

GO = "--- FAIL: TestLoad (0.03s)\n    load_test.go:33: got 2 rows, want 3\nFAIL\nFAIL\texample.org/a\t0.05s\n"


def explained(heisen, log):
    (heisen.home / "console.log").write_text(log)
    return [(failure["test"], failure["rule"]) for failure in heisen.json("explain", "console.log")["failures"]]


def test_a_rule_wins_until_the_particular_rules_are_switched_off(heisen):
    assert explained(heisen, GO) == [("TestLoad", "go-test")]
    (heisen.home / "rules.yaml").write_text("particular_rules: false\n")
    (heisen.home / "heisen.yaml").write_text("signature_rules: rules.yaml\n")
    heisen.env["HEISEN_CONFIG"] = str(heisen.home / "heisen.yaml")
    assert explained(heisen, GO) == [("TestLoad", "general-verdict")]


def test_an_unknown_harness_beside_a_known_crash_gives_both_failures(heisen):
    log = "pass  opens\nfail  closes\n  Check failed: lid.shut() at box.qq:3\npass  counts\n" \
          "till: till.c:9: pay: Assertion `coins > 0' failed.\n"
    assert [rule for _, rule in explained(heisen, log)] == ["general-assertion", "c-assert"]


def test_a_crashed_program_does_not_explain_the_next_one(heisen):
    log = "FAIL: open-test\n====\n\nSegmentation fault\n\nFAIL: shut-test\n====\n\ngot 2, not 3\n"
    assert [test for test, _ in explained(heisen, log)] == ["open-test", "shut-test"]


def test_a_long_log_that_was_read_in_part_gives_a_warning(heisen):
    log = "nay  closes\n" + "copying a file\n" * 20000 + "Process completed with exit code 1.\n"
    assert "some failures may be missing" in heisen.json("ingest", "-", input=log)["warning"]


def test_a_bare_exception_is_told_apart_by_the_test_of_a_distant_verdict(heisen):
    log = "Passed: gc/TestA.java\nFAILED: gc/{}.java\nTEST RESULT: Failed. It threw: java.lang.RuntimeException: no\n"
    assert heisen.ingest(log.format("TestB")) != heisen.ingest(log.format("TestC"))
    assert heisen.json("recluster")["changes"] == []


def test_brackets_and_numbers_that_are_part_of_a_name_tell_tests_apart(heisen):
    names = ["parse() is strict", "parse() is quick", "generic/475", "generic/476"]
    assert len({heisen.ingest(f"not ok 1 - {name}\n") for name in names}) == len(names)


def test_stock_assertions_in_two_tape_tests_are_two_bugs(heisen):
    def log(failing, passes=0, prefix=""):
        report = ["  ---", "    operator: equal", "    stack: |-", "      Error: should be equal",
                  "          at Test.<anonymous> (/ci/till.js:5:27)", "  ..."]
        lines = ["TAP version 13"]
        for name in "opens", "closes":
            lines += [f"# {name}"] + ["ok 1 should be equal"] * passes
            lines += ["not ok 2 should be equal", *report] if name == failing else ["ok 2 should be equal"]
        return "".join(f"{prefix}{line}\n" for line in lines)

    closes = heisen.ingest(log("closes"))
    assert heisen.ingest(log("opens")) != closes
    assert heisen.ingest(log("closes", passes=3)) == closes
    assert heisen.ingest(log("closes", passes=3, prefix="2026-01-31T10:00:00.0000000Z ")) == closes
    assert heisen.json("recluster")["changes"] == []


@pytest.mark.parametrize("log", [
    "Failures:\n1) opens the till\n  Message:\n    TypeError: no key\n  Stack:\n{}\n2 specs, 1 failure\n",
    "Failed tests:\n\n  3) opens the till:\n\n      the key is lost\n\n{}\n1 of 5 tests failed\n",
    "  \u2714 counts\n  \u2718 [fail]: opens the till Error thrown in test\n\n  TypeError: no key\n{}",
    "till.test.js:\n1 | turn(key)\nerror: expect(received).toBe(expected)\n\nExpected: 7\n\n{}"
    "(fail) opens the till [0.24ms]\n(pass) counts the coins\n\n 1 pass\n 1 fail\n",
])
def test_a_name_is_read_without_the_words_around_it(heisen, log):
    frame = "        at Object.turn (/ci/till.js:2:47)\n"
    assert [test for test, _ in explained(heisen, log.format(frame))] == ["opens the till"]
