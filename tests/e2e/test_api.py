"""The API as its description has it. tests/unit/openapi_test.c holds that description to the route tables."""

import re

import jsonschema
import pytest
from support.openapi import DESCRIPTION, OPERATIONS, Api, check_reply, resolve
from support.planted import FAILURE, OTHER_FAILURE
from support.programs import ROOT, wait_for

ROLES = ["report", "worker", "read", "admin"]


def test_the_description_is_sound_and_served(heisen):
    for schema in DESCRIPTION["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    for reference in re.findall(r"'\$ref': '(.*?)'", str(DESCRIPTION)):
        assert resolve({"$ref": reference})
    assert len({operation["operationId"] for operation in OPERATIONS.values()}) == len(OPERATIONS)
    assert Api(heisen.serve()).get("/openapi.json", token=None) == DESCRIPTION


@pytest.mark.parametrize("role, open_reading", [(role, False) for role in [None, *ROLES]] + [(None, True)])
def test_every_route_admits_its_roles_and_no_other(heisen, role, open_reading):
    daemon = heisen.serve({"web": {"open_reading": open_reading}})
    token = role and heisen.token(role)
    for (method, template), operation in OPERATIONS.items():
        path = re.sub(r"{\w+}", "999", template)
        status, reply = daemon.request(method, path, token=token)
        check_reply(method, path, status, reply)
        needed = operation["x-role"]
        if template == "/api/v1/session" and method != "GET" and role not in ("read", "admin"):
            assert status in (401, 403), "only those who may read can start or end a session"
        elif "/webhooks/" in template:
            assert status == 403, "no token stands in for a signature"
        elif role == "admin" or needed in (role, "anyone", role and "any token", open_reading and "read"):
            assert status not in (401, 403) and status < 500, (method, path, reply)
        else:
            assert status == (403 if role else 401), (method, path, reply)


@pytest.fixture
def lived_in(heisen, plant):
    """A daemon that has had reports, a hunt and a night; and a cluster with a culprit."""
    planted = plant(commits=6)
    api = Api(heisen.serve({"projects": {"default": planted.project | {"nightly": {}}}}))
    api.daemon.worker("one")
    cluster = api.daemon.report(FAILURE, commit=planted.bad, branch="main", test="pop")
    api.daemon.wait_for_hunts(cluster)
    night = api.call("POST", "/nightly", budget="1s")
    wait_for(lambda: api.get(f"/nightly/{night['id']}")["ended_at"], "the night to end")
    return api, cluster


def test_real_replies_are_as_described(lived_in):
    api, cluster = lived_in
    other = api.daemon.report(OTHER_FAILURE, backfill=True)
    merged = api.call("POST", f"/clusters/{other}/merge", into=cluster)
    api.call("POST", f"/clusters/{cluster}/split", signature=other)
    api.call("POST", f"/decisions/{api.call('POST', f'/clusters/{other}/mute')['id']}/undo")
    api.call("POST", f"/decisions/{merged['id']}/undo", status=409)
    hunt = api.call("POST", f"/clusters/{cluster}/hunts", goal="reproduce")
    for action in "cancel", "resume":
        api.call("POST", f"/hunts/{hunt['id']}/{action}")
    for path in "/explain", "/search":
        api.call("POST", path, FAILURE)
    api.call("POST", "/check", {"failures": api.call("POST", "/check/file", FAILURE)["failures"]})
    for path in "/doctor", "/recluster", "/sign-in-links":
        api.call("POST", path)
    api.call("DELETE", f"/tokens/{api.call('POST', '/tokens', role='read')['id']}")

    for (method, template), operation in OPERATIONS.items():
        if method == "GET" and operation["x-role"] != "worker" and "/files/" not in template:
            path = template.replace("{id}", cluster if "/clusters/" in template else "1")
            status, reply = api.daemon.request("GET", path, **({"name": "pop"} if "/tests/" in path else {}))
            assert status == 200, (path, reply)
            check_reply("GET", path, status, reply)


def test_metrics(heisen):
    daemon = heisen.serve()
    for run, text in enumerate([FAILURE, FAILURE, OTHER_FAILURE]):
        daemon.report(text, run=run, project="runtime")
    text = daemon.request("GET", "/metrics")[1].decode()
    samples = dict(line.split(" ") for line in text.splitlines() if not line.startswith("#"))
    for name, value in ("reports_total", "3"), ("failures_total", "3"), ("clusters", "2"):
        assert samples[f'heisen_{name}{{project="runtime"}}'] == value
    assert int(samples["heisen_database_bytes"]) > 0
    manual = (ROOT / "docs" / "api.md").read_text()
    assert set(re.findall(r"# TYPE (\w+)", text)) == set(re.findall(r"`(heisen_\w+)`", manual))


def test_the_documented_sql_works_without_heisen(lived_in, heisen):
    manual = (ROOT / "docs" / "sql.md").read_text()
    views = re.findall(r"^\| `(\w+)` \|.*\| (`.*`) \|$", manual, re.M)
    examples = re.findall(r"```sql\n(.*?)```", manual, re.S)
    assert views and examples
    for view, columns in views:
        heisen.sql(f"SELECT {columns.replace('`', '')} FROM {view}")
    for example in examples:
        assert heisen.sql(example), example
