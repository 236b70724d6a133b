"""Pasted text leads to the clusters that it came from."""

import pytest
from support.planted import FAILURE

LOG = """opening the orchard ledger at 10:{minute}
weighing crate {minute} of pears on the north scale
the scale and the ledger disagree about the pears
closing the orchard ledger
"""


@pytest.fixture(params=["embedded", "daemon"])
def env(request, heisen):
    return heisen.serve().client_env if request.param == "daemon" else {}


def test_evidence_and_its_parts_lead_back(heisen, env):
    def search(*arguments, text=None):
        reply = heisen.json("search", *arguments, input=text, env=env)
        return [[cluster["id"] for cluster in reply.get(name, [])] for name in ("clusters", "similar")]

    heisen.ingest(FAILURE, env=env)
    for minute in 17, 48:
        cluster = heisen.ingest(LOG.format(minute=minute), "--failed", "--test", "weighs", env=env)
    evidence = heisen.json("show", cluster, env=env)["evidence"]["excerpt"]
    indented = "".join(f"    {line}\r\n" for line in evidence.splitlines())
    assert search("-", text=evidence) == search("-", text=indented) == search(evidence) == [[cluster], []]
    assert search("-", text=evidence[43:-30]) == [[], [cluster]]
    assert search(evidence.splitlines()[1]) == [[cluster], []]
    assert search("-", "--project", "other", text=evidence) == [[], []]

    passing = LOG.format(minute=5).replace("disagree", "agree")
    assert heisen.run("search", "-", input=passing, env=env).stdout == "Nothing failed in this log.\n"


def test_a_new_failure_is_shown_its_like(heisen):
    cluster = heisen.ingest(FAILURE)
    reply = heisen.json("search", "-", input=FAILURE.replace("size", "length"))
    assert (reply["clusters"], [similar["id"] for similar in reply["similar"]]) == ([], [cluster])
