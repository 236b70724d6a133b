"""One bug is one cluster, however much of it a build prints."""

import pytest

UBSAN = "src/till.c:{line}:{column}: runtime error: shift exponent {line}0 is too large for 32-bit type 'int'\n"
TRACEBACK = """Traceback (most recent call last):
  File "/ci/test_till.py", line 9, in test_sum
    {}
AssertionError: 2 != 3
"""


def glibc(function):
    return f"shop: src/till.c:40: {function}: Assertion `coins > floor' failed.\n"


def ubsan(function=None, line=9, column=12):
    stack = f"    #0 0x4010 in {function} src/till.c:{line}\n" if function else ""
    return UBSAN.format(line=line, column=column) + stack


# A brief printing, the full one, and the full one of a look-alike
PRINTINGS = {
    "assert": ("Assertion failed: coins > floor, file C:\\shop\\till.c, line 44\n", glibc("pay"), glibc("refund")),
    "ubsan": (ubsan(line=14), ubsan("pay"), ubsan("refund", line=30)),
    "wrapped": tuple(TRACEBACK.format("self.assertEqual(" + rest) for rest in ("", "paid, due)", "left, due)")),
}
each_kind = pytest.mark.parametrize("brief, full, lookalike", PRINTINGS.values(), ids=PRINTINGS)


@each_kind
@pytest.mark.parametrize("order", [1, -1])
def test_a_brief_and_a_full_printing_are_one_bug_and_a_lookalike_is_another(heisen, brief, full, lookalike, order):
    first, second = [heisen.ingest(log) for log in [brief, full][::order]]
    assert first == second != heisen.ingest(lookalike)


@each_kind
def test_a_brief_printing_that_fits_two_bugs_joins_neither(heisen, brief, full, lookalike):
    assert len({heisen.ingest(log) for log in (full, lookalike, brief)}) == 3


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("logs", [
    (TRACEBACK.format("self.assertEqual(").replace("line 9", "line 12"), TRACEBACK.format("self.assertEqual(a, b)")),
    ("Assertion failed: drawer, file till.c, line 44\n", glibc("pay").replace("coins > floor", "drawer")),
    (ubsan(line=400), ubsan("pay")),
], ids=["next-assert", "one-word", "far"])
def test_a_brief_printing_that_may_be_of_another_place_stays_apart(heisen, logs, order):
    first, second = [heisen.ingest(log) for log in logs[::order]]
    assert first != second


def test_an_rspec_statement_is_the_same_however_it_is_wrapped(heisen):
    report = "  1) Till adds up\n     Failure/Error:{}\n\n       got: 3\n     # ./till_spec.rb:4:in 'block in <main>'\n"
    wrapped = "\n       expect(paid)\n         .to eq(\n           {},\n         )"
    statements = " expect(paid).to eq(due)", wrapped.format("due"), wrapped.format("left")
    whole, same, other = [heisen.ingest(report.format(statement)) for statement in statements]
    assert whole == same != other


def test_another_column_is_another_bug(heisen):
    assert heisen.ingest(ubsan("pay")) != heisen.ingest(ubsan(column=20))


def test_printings_that_were_split_stay_apart(heisen):
    brief, full, _ = PRINTINGS["assert"]
    cluster = heisen.ingest(full)
    heisen.ingest(brief)
    heisen.run("split", cluster, cluster)
    assert heisen.ingest(full, "--run", 2) != heisen.ingest(brief, "--run", 2)


def test_a_servers_assertion_after_its_results_explains_the_failed_test(heisen):
    results = "ok 1     - cart      20 ms\nnot ok 2 + till      31 ms\n1..2\n"
    log = results + 'TRAP: failed Assert("coins >= 0"), File: "till.c", Line: 40, PID: 4242\n'
    [failure] = heisen.json("ingest", "-", input=log)["failures"]
    assert (failure["test"], failure["signature"]) == ("till", "Assertion 'coins >= 0' failed in till.c")
