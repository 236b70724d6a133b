"""The pipelines in config/examples/ci, and how each service runs a script."""

import re
from dataclasses import dataclass

import yaml

from support.programs import ROOT


@dataclass
class Service:
    shell: list
    pull_request: dict  # the variables of such a job


SERVICES = {
    "GitHub Actions": Service(["bash", "-e"], {
        "GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": "{commit}",
        "GITHUB_RUN_ID": "{run}", "GITHUB_HEAD_REF": "topic", "GITHUB_BASE_REF": "main"}),
    "Azure Pipelines": Service(["bash"], {
        "TF_BUILD": "True", "BUILD_REASON": "PullRequest", "BUILD_SOURCEVERSION": "{commit}", "BUILD_BUILDID": "{run}",
        "BUILD_SOURCEBRANCH": "refs/pull/7/merge", "SYSTEM_PULLREQUEST_TARGETBRANCH": "refs/heads/main"}),
    "GitLab": Service(["bash", "-eo", "pipefail"], {
        "GITLAB_CI": "true", "CI_MERGE_REQUEST_IID": "7", "CI_COMMIT_SHA": "{commit}", "CI_PIPELINE_ID": "{run}",
        "CI_COMMIT_REF_NAME": "topic", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}),
    "Jenkins": Service(["sh", "-xe"], {
        "JENKINS_URL": "http://jenkins.invalid/", "CHANGE_ID": "7", "GIT_COMMIT": "{commit}", "BUILD_NUMBER": "{run}",
        "BRANCH_NAME": "PR-7", "CHANGE_TARGET": "main"}),
}
FILES = {"GitHub Actions": "github.yml", "Azure Pipelines": "azure-pipelines.yml", "GitLab": "gitlab-ci.yml",
         "Jenkins": "Jenkinsfile"}


def snippet(service):
    return (ROOT / "config/examples/ci" / FILES[service]).read_text()


def snippet_jobs(service):
    """For each job, the name of its token's secret, and the script that calls heisen."""
    text = snippet(service)
    if service == "Jenkins":
        stages = re.findall(r"stage\('(\w+)'\).*?credentials\('(\w+)'\).*?'''(.*?)'''", text, re.S)
        return {name: (token, script) for name, token, script in stages}
    document = yaml.safe_load(text)
    if service == "GitLab":
        steps = {name: (job["variables"], job["script"][-1]) for name, job in document.items() if "script" in job}
    elif service == "Azure Pipelines":
        steps = {job["job"]: (job["steps"][-1]["env"], job["steps"][-1]["bash"]) for job in document["jobs"]}
    else:
        steps = {name: (job["steps"][-1]["env"], job["steps"][-1]["run"]) for name, job in document["jobs"].items()}
    return {name: (re.search(r"HEISEN_\w+", env["HEISEN_TOKEN"])[0], script) for name, (env, script) in steps.items()}
