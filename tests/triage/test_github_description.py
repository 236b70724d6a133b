"""Every kind of request that the bot sends to GitHub, checked against GitHub's OpenAPI description."""

import re

import jsonschema
import pytest
from outside import github_description
from support.fake_service import DROP, Request
from support.fake_tracker import Bot, FakeTracker, assertion


def pattern_of(template):
    return re.sub(r"{\w+}", "[^/]+", re.sub(r"{\w+_(number|id)}", "[0-9]+", template))


class Description:
    def __init__(self, name):
        self.document = github_description(name)

    def resolve(self, node):
        """Plain JSON Schema, in which an object takes only the properties that are listed."""
        if isinstance(node, list):
            return [self.resolve(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            _, _, kind, name = node["$ref"].split("/")
            return self.resolve(self.document["components"][kind][name])
        node = {key: self.resolve(value) for key, value in node.items() if key != "examples"}
        return node | {"additionalProperties": False} if node.get("type") == "object" and "properties" in node else node

    def check(self, request):
        """The id of the operation."""
        path = request.path.removeprefix("/api/v3")
        (operation,) = [operations[request.method.lower()] for template, operations in self.document["paths"].items()
                        if re.fullmatch(pattern_of(template), path)]
        parameters = {parameter["name"]: parameter["schema"] for parameter in self.resolve(operation["parameters"])
                      if parameter["in"] == "query"}
        for name, text in request.query.items():
            jsonschema.validate(name, {"enum": list(parameters)})
            jsonschema.validate(int(text) if parameters[name]["type"] == "integer" else text, parameters[name])
            assert parameters[name].get("format") != "date-time" or re.fullmatch(r"[\d-]{10}T[\d:]{8}Z", text)
        if request.body or operation.get("requestBody", {}).get("required"):
            schema = self.resolve(operation["requestBody"])["content"][request.headers["Content-Type"]]["schema"]
            jsonschema.Draft4Validator(schema).validate(request.json)
        return operation["operationId"]


@pytest.fixture(scope="module", params=["api.github.com", "ghes-3.19"])
def description(request):
    return Description(request.param)


def test_every_request_is_valid(heisen, description):
    with FakeTracker() as tracker:
        bot = Bot(heisen, tracker)
        bot.configure(assignees="ada", known_issues={"import": True, "write": True})
        queue, stack, _ = [bot.fail(assertion(name)) for name in ("queue", "stack", "heap")]
        tracker.fault("POST", tracker.path, DROP, applied=True)
        bot.round(status=1)
        bot.let_time_pass()
        bot.round()
        decision = heisen.json("merge", stack, queue)["id"]
        tracker.fault("POST", ".*/comments", DROP)
        bot.round(status=1)
        bot.let_time_pass()
        bot.round()
        heisen.run("undo", decision)
        bot.round()
    assert {request.json.get("state_reason") for request in tracker.seen("PATCH")} == {None, "duplicate", "reopened"}
    assert any("page" in request.query for request in tracker.requests)
    assert {description.check(request) for request in tracker.seen(".*", "/api/v3/.*")} == {
        f"issues/{name}" for name in ("list-for-repo", "create", "get", "update", "create-comment", "list-comments")}
    for request in tracker.requests:
        assert request.headers["X-GitHub-Api-Version"] == "2022-11-28" and "heisen" in request.headers["User-Agent"]


@pytest.mark.parametrize("method, query, body", [("POST", {}, b'{"body": "no title"}'), ("GET", {"limit": "5"}, b""),
                                                 ("POST", {}, b'{"title": "a", "label": []}')])
def test_the_check_refuses_what_is_wrong(description, method, query, body):
    request = Request(method, "", "/repos/a/b/issues", query, {"Content-Type": "application/json"}, body, 0)
    with pytest.raises(jsonschema.ValidationError):
        description.check(request)


def test_requests_that_remove_secrets_are_valid(heisen, description):
    with FakeTracker() as tracker:
        bot = Bot(heisen, tracker)
        bot.fail(assertion("queue"))
        bot.round()
        tracker.edit(1, title="deploy --token MadeUp")
        tracker.comment(1, "deploy --token MadeUp\n<!-- heisen:news old -->")
        heisen.sql("INSERT INTO unscrubbed_issues SELECT id FROM issues")
        bot.round()
        assert [description.check(request) for request in tracker.seen("PATCH", ".*")] == [
            "issues/update", "issues/update-comment"]


def test_requests_that_route_and_obey_are_valid(heisen, description, plant):
    planted = plant(commits=4, culprit=2, period=1, changes={0: {"src/queue.c": "", "CODEOWNERS": "* @ben\n"}})
    with FakeTracker() as tracker:
        bot = Bot(heisen, tracker)
        bot.configure(planted.project)
        cluster = bot.fail(assertion("queue").replace("queue->", "q->"), "--commit", planted.bad)
        bot.round()
        tracker.comment(1, "/heisen quarantine")
        heisen.run("hunt", cluster)
        bot.round()
    assert {description.check(request) for request in tracker.seen(".*", "/api/v3/.*")} >= {
        "issues/add-assignees", "issues/add-labels", "issues/remove-label", "repos/list-commits",
        "repos/get-collaborator-permission-level"}
