"""What the GitHub source asks for, and the fields that it reads, checked against GitHub's OpenAPI description."""

from dataclasses import replace

import pytest
from support.fake_ci import HOUR, FakeGitHub, ago, zipped
from support.polling import FAILING_JUNIT, MAVEN_LOG, Polled
from test_github_description import Description


@pytest.fixture(scope="module", params=["api.github.com", "ghes-3.19"])
def description(request):
    return Description(request.param)


def each_end(request):
    """The schema of `created` is one time, though its text asks for a range in the syntax of searches."""
    if "created" not in request.query:
        return [request]
    first, last = request.query["created"].split("..")
    return [replace(request, query=request.query | {"created": end}) for end in (first, last)]


def test_every_request_is_valid_and_every_field_exists(heisen, description):
    with FakeGitHub() as github:
        at = ago(HOUR)
        run = github.fail(MAVEN_LOG, at)
        github.artefact(run, "junit", at - 3, zipped({"a.xml": FAILING_JUNIT}))
        github.cancelled_job(run, "stopped", at, "The operation was canceled.")
        for _ in range(100):
            github.run(at, "success", event="pull_request")
        polled = Polled(heisen, github)
        polled.poll()
    assert len(polled.failures()) == 1
    assert any("page" in request.query for request in github.requests)
    operations = {description.check(part) for request in github.requests for part in each_end(request)}
    assert operations == {f"actions/{name}" for name in (
        "list-workflow-runs-for-repo", "list-jobs-for-workflow-run", "download-job-logs-for-workflow-run",
        "list-workflow-run-artifacts", "download-artifact")} | {"checks/list-annotations"}
    for request in github.requests:
        assert request.headers["X-GitHub-Api-Version"] == "2022-11-28" and "heisen" in request.headers["User-Agent"]

    schemas = description.document["components"]["schemas"]
    for name, served in {"workflow-run": run, "job": github.jobs[run["id"]][0],
                         "artifact": github.artefacts[run["id"]][0]}.items():
        assert served.keys() <= schemas[name]["properties"].keys()
