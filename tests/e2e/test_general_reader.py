"""The general reader, with and without the rules for particular harnesses."""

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
