"""A file gives the same result however it was saved."""

import json
import unicodedata

import pytest

TAP = "TAP version 13\n1..3\nok 1 - opens\nnot ok 2 - café sells\n# the crème is off\nok 3 - shuts # SKIP no door\n"
EVENTS = [{"Action": action, "Package": "example.org/shop", "Test": test} | more for action, test, more in [
    ("run", "TestOpens", {}), ("pass", "TestOpens", {}), ("run", "TestCafé", {}),
    ("output", "TestCafé", {"Output": "    shop_test.go:12: crème {is} off\n"}), ("fail", "TestCafé", {})]]
GO = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in EVENTS)
PYTEST = """=================================== FAILURES ===================================
__________________________________ test_café ___________________________________

    def test_café():
>       assert total == 3, "crème is off"
E       AssertionError: crème is off

test_shop.py:3: AssertionError
=========================== short test summary info ============================
FAILED test_shop.py::test_café - AssertionError: crème is off
========================= 1 failed, 1 passed in 0.02s ==========================
"""
SAVINGS = {
    "returns": lambda text: text.replace("\n", "\r"),
    "returns and a last line feed": lambda text: text.replace("\n", "\r") + "\n",
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "colour": lambda text: "".join(f"\x1b[32m{line}\x1b[0m\n" for line in text.splitlines()),
    "appended": lambda text: text.replace("\n", "\n\ufeff", 3),
}


def result(heisen, text):
    (heisen.home / "saved").write_bytes(text.encode())
    reply = heisen.json("explain", "saved")
    failures = [(unicodedata.normalize("NFC", failure["test"]), failure["key"]) for failure in reply["failures"]]
    return reply["tests"], reply["failed"], reply["skipped"], failures, reply.get("warning")


@pytest.mark.parametrize("text, counts", [(TAP, (3, 1, 1)), (GO, (2, 1, 0)), (PYTEST, (1, 1, 0))],
                         ids=["tap", "go", "log"])
def test_text(heisen, text, counts):
    clean = result(heisen, text)
    assert clean[:3] == counts
    assert {name: result(heisen, save(text)) for name, save in SAVINGS.items()} == dict.fromkeys(SAVINGS, clean)


def test_go_events_in_any_layout(heisen):
    layouts = [json.dumps(EVENTS), json.dumps(EVENTS, indent=2), json.dumps(EVENTS, indent=4, separators=(",", ":  ")),
               "\n".join(json.dumps(event, indent=2, sort_keys=True) for event in EVENTS),
               "[\n" + ",\n".join(map(json.dumps, EVENTS)) + "\n]\n", '{"Action": "output",\n' + GO]
    assert [result(heisen, layout.replace("\n", "\r\n")) for layout in layouts] == [result(heisen, GO)] * len(layouts)
    assert "no event could be read" in result(heisen, json.dumps({"events": EVENTS}))[-1]


def test_a_test_has_one_history_however_its_accents_are_stored(heisen):
    for run, form in enumerate(("NFC", "NFD")):
        heisen.ingest(unicodedata.normalize(form, TAP), "--run", run)
    assert heisen.sql("SELECT count(*) FROM tests WHERE has_failed") == [(1,)]
