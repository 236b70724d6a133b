"""GitHub Actions, Azure Pipelines with Helix, and Jenkins, on loopback, as their manuals and sources describe them.

Each has `settings` for a source, `listing` and `log` (patterns for those requests), and `fail(text, at)`, which adds
a run on main with one failed job.
"""

import base64
import io
import itertools
import json
import re
import time
import zipfile
from collections import Counter
from datetime import datetime, timezone
from urllib.parse import quote

from support.fake_service import FakeService, Reply

TOKEN = "ci-token-for-tests"
TOKEN_ENV = {"CI_TOKEN": TOKEN}
COMMIT = "c0ffee" + "0" * 34
HOUR, DAY = 3600, 86400


def ago(seconds):
    return int(time.time()) - seconds


def stamp(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


class FakeCi(FakeService):
    """Downloads may lead to `storage`, which is another origin."""

    def __init__(self):
        super().__init__()
        self.storage, self.ids = FakeService(), itertools.count(100)

    def close(self):
        self.storage.close()
        super().close()

    def get(self, pattern, answer):
        def checked(request, *groups):
            if request.headers["Authorization"] != self.authorization:
                return Reply(401, {"message": "Bad credentials"})
            return answer(request, *groups) if callable(answer) else answer
        self.route("GET", pattern, checked)

    def stored(self, content):
        path = f"/blob/{next(self.ids)}"
        self.storage.route("GET", path, content)
        return Reply(302, headers={"Location": f"{self.storage.url}{path}?sig=presigned"})


class FakeGitHub(FakeCi):
    kind, authorization = "github", f"Bearer {TOKEN}"
    base = "/repos/acme/app/actions"
    listing, log = base + "/runs", base + r"/jobs/\d+/logs"

    def __init__(self):
        super().__init__()
        self.settings = {"url": self.url, "repository": "acme/app", "token_env": "CI_TOKEN"}
        self.runs, self.jobs, self.artefacts = [], {}, {}
        self.get(self.listing, self.list_runs)
        self.get(self.base + r"/runs/(\d+)/jobs", self.list_jobs)
        self.get(self.base + r"/runs/(\d+)/artifacts",
                 lambda request, run: self.page(request, self.artefacts[int(run)], "artifacts"))

    def list_runs(self, request):
        low, high = request.query["created"].split("..")
        runs = sorted((run for run in self.runs if low <= run["created_at"] <= high), key=lambda run: run["created_at"])
        return self.page(request, runs[::-1][:1000], "workflow_runs")

    def list_jobs(self, request, run):
        jobs = self.jobs[int(run)]
        latest = [job for job in jobs if job["run_attempt"] == jobs[-1]["run_attempt"]]
        return self.page(request, jobs if request.query.get("filter") == "all" else latest, "jobs")

    def run(self, at, conclusion="failure", **fields):
        number = next(self.ids)
        run = {"id": number, "run_attempt": 1, "name": f"Run {number}", "path": ".github/workflows/ci.yml",
               "event": "push", "head_sha": COMMIT, "head_branch": "main", "status": "completed",
               "conclusion": conclusion, "created_at": stamp(at - 60), "updated_at": stamp(at),
               "html_url": f"{self.url}/acme/app/actions/runs/{number}", "repository": {"id": 1},
               "head_repository": {"id": 1, "full_name": "acme/app"}} | fields
        self.runs.append(run)
        self.jobs[number], self.artefacts[number] = [], []
        return run

    def job(self, run, name, at, log=None, conclusion=None, ending="Process completed with exit code 1."):
        number = next(self.ids)
        job = {"id": number, "run_id": run["id"], "run_attempt": run["run_attempt"], "name": name,
               "status": "completed", "conclusion": conclusion or ("failure" if log else "success"),
               "started_at": stamp(at - 50), "completed_at": stamp(at), "html_url": f"{run['html_url']}/job/{number}"}
        self.jobs[run["id"]].append(job)
        lines = f"{log or ''}##[error]{ending}\n".splitlines(True)
        text = "\ufeff" + "".join(f"{stamp(at)[:-1]}.1234567Z {line}" for line in lines)
        self.get(f"{self.base}/jobs/{number}/logs", self.stored(text))
        return job

    def cancelled_job(self, run, name, at, why):
        job = self.job(run, name, at, "Waiting for the lock\n", "cancelled", "The operation was canceled.")
        job["started_at"] = stamp(at - 600)
        self.get(f"/repos/acme/app/check-runs/{job['id']}/annotations",
                 lambda request: self.page(request, [{"annotation_level": "failure", "message": why}]))

    def rerun(self, run, at, conclusion, keeping=()):
        """The jobs that it keeps are listed again under the new attempt."""
        run |= {"run_attempt": run["run_attempt"] + 1, "updated_at": stamp(at), "conclusion": conclusion}
        for job in keeping:
            copy = job | {"id": next(self.ids), "run_attempt": run["run_attempt"]}
            self.jobs[run["id"]].append(copy)
            self.get(f"{self.base}/jobs/{copy['id']}/logs",
                     Reply(302, headers={"Location": f"{self.base}/jobs/{job['id']}/logs"}))

    def artefact(self, run, name, at, content, **fields):
        number = next(self.ids)
        self.artefacts[run["id"]].append({"id": number, "name": name, "size_in_bytes": len(content), "expired": False,
                                          "created_at": stamp(at)} | fields)
        self.get(f"{self.base}/artifacts/{number}/zip",
                 Reply(410, {"message": "Artifact has expired"}) if fields.get("expired") else self.stored(content))

    def fail(self, text, at, **fields):
        run = self.run(at, **fields)
        self.job(run, "test", at, text)
        return run


class FakeAzure(FakeCi):
    kind, authorization = "azure", "Basic " + base64.b64encode(f":{TOKEN}".encode()).decode()
    base = "/acme/app/_apis"
    listing, log = base + "/build/builds", base + r"/build/builds/\d+/logs/\d+"
    page_size = 1000

    def __init__(self):
        super().__init__()
        self.helix = FakeService()
        self.settings = {"url": self.url + "/acme/app", "token_env": "CI_TOKEN", "helix": {"url": self.helix.url}}
        self.builds, self.timelines, self.test_runs, self.results = [], {}, [], {}
        self.get(self.listing, self.list_builds)
        self.get(self.base + r"/build/builds/(\d+)/timeline/?(.*)", self.timeline)
        self.get(self.base + "/test/runs", lambda request: self.skipping(
            request, [run for run in self.test_runs if run["buildUri"] == request.query["buildUri"]]))
        self.get(self.base + r"/test/Runs/(\d+)/results", self.list_results)
        self.get(self.base + r"/test/Runs/(\d+)/results/(\d+)",
                 lambda request, run, at: self.results[int(run)][int(at)])

    def close(self):
        self.helix.close()
        super().close()

    def get(self, pattern, answer):
        def checked(request, *groups):
            if request.query.get("api-version") != "7.1":
                return Reply(400, {"message": "No api-version was supplied"})
            return answer(request, *groups) if callable(answer) else answer
        super().get(pattern, checked)

    def list_builds(self, request):
        query = request.query
        builds = sorted((build for build in self.builds if query["minTime"] <= build["finishTime"] <= query["maxTime"]),
                        key=lambda build: build["finishTime"], reverse=query["queryOrder"] == "finishTimeDescending")
        first = int(query.get("continuationToken", "at+0").removeprefix("at+"))
        last = first + min(int(query["$top"]), self.page_size)
        return Reply(200, {"count": len(builds[first:last]), "value": builds[first:last]},
                     {"x-ms-continuationtoken": f"at+{last}"} if last < len(builds) else {})

    def timeline(self, request, build, name):
        records = self.timelines.get((int(build), name))
        return {"records": records} if records else Reply(204)

    def skipping(self, request, items):
        first = int(request.query.get("$skip", 0))
        items = items[first:first + min(int(request.query["$top"]), 1000)]
        return {"count": len(items), "value": items}

    def list_results(self, request, run):
        outcomes = request.query.get("outcomes")
        return self.skipping(request, [{key: value for key, value in result.items() if key != "subResults"}
                                       for result in self.results[int(run)]
                                       if not outcomes or result["outcome"] in outcomes.split(",")])

    def build(self, at, **fields):
        number = next(self.ids)
        build = {"id": number, "definition": {"name": "runtime"}, "status": "completed", "result": "failed",
                 "reason": "schedule", "sourceBranch": "refs/heads/main", "sourceVersion": COMMIT,
                 "finishTime": stamp(at), "uri": f"vstfs:///Build/Build/{number}",
                 "repository": {"id": "acme/app"}} | fields
        self.builds.append(build)
        return build

    def job(self, build, name, at, log=None, **fields):
        number = next(self.ids)
        job = {"id": f"job-{number}", "type": "Job", "name": name, "identifier": f"Build.phase{number}.__default",
               "state": "completed", "result": "failed" if log else "succeeded", "attempt": 1,
               "startTime": stamp(at - 50), "finishTime": stamp(at),
               "log": {"id": number, "url": f"{self.storage.url}/never"} if log else None} | fields
        self.timelines.setdefault((build["id"], ""), []).append(job)
        self.get(f"{self.listing}/{build['id']}/logs/{number}",
                 lambda request: log if request.headers["Accept"] == "text/plain" else {"value": log.splitlines()})
        return job

    def retry(self, build, job, at, log=None):
        timeline = f"timeline-{next(self.ids)}"
        self.timelines[build["id"], ""].remove(job)
        self.timelines[build["id"], timeline] = [job]
        build["finishTime"] = stamp(at)
        earlier = job.get("previousAttempts", []) + [{"attempt": job["attempt"], "timelineId": timeline,
                                                      "recordId": job["id"]}]
        return self.job(build, job["name"], at, log, identifier=job["identifier"], attempt=job["attempt"] + 1,
                        previousAttempts=earlier)

    def publish(self, build, job, name, results, at=None):
        """With no job, as Helix's Job Monitor does it."""
        number = next(self.ids)
        self.results[number] = [result | {"id": index} for index, result in enumerate(results)]
        counts = Counter((result["outcome"], result.get("resultGroupType") == "rerun") for result in results)
        run = {"id": number, "name": name, "buildUri": build["uri"], "totalTests": len(results),
               "passedTests": sum(result["outcome"] == "Passed" for result in results),
               "completedDate": stamp(at) if at else build["finishTime"],
               "runStatistics": [{"outcome": outcome, "count": count} | ({"resultMetadata": "rerun"} if rerun else {})
                                 for (outcome, rerun), count in counts.items()]}
        if job:
            stage, phase, own = job["identifier"].split(".")
            run["pipelineReference"] = {"stageReference": {"stageName": stage}, "phaseReference": {"phaseName": phase},
                                        "jobReference": {"jobName": own, "attempt": job["attempt"]}}
        self.test_runs.append(run)

    def work_item(self, name, console):
        """The comment that its results carry."""
        job = f"helix-{next(self.ids)}"
        if console:
            self.helix.route("GET", re.escape(f"/api/2019-06-17/jobs/{job}/workitems/{quote(name, safe='')}/console"),
                             self.stored(console))
        return json.dumps({"HelixJobId": job, "HelixWorkItemName": name})

    def fail(self, text, at, **fields):
        build = self.build(at, **fields)
        self.job(build, "test", at, text)
        return build


class FakeJenkins(FakeCi):
    """A folder, /job/acme. Its items are dicts, with `jobs` or with `builds`, newest first."""

    kind, authorization = "jenkins", "Basic " + base64.b64encode(f"bot:{TOKEN}".encode()).decode()
    listing, log = r"/job/acme(/job/[^/]+)*/api/json", r".*/consoleText"

    def __init__(self):
        super().__init__()
        self.settings = {"url": self.url + "/job/acme/", "user": "bot", "token_env": "CI_TOKEN"}
        self.root = self.item(None, "acme", "com.cloudbees.hudson.plugins.folder.Folder")
        self.app = self.item(self.root, "app", "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject")
        self.main = self.item(self.app, "main")

    def item(self, parent, name, folder_class=None):
        item = {"_class": folder_class or "org.jenkinsci.plugins.workflow.job.WorkflowJob", "name": name,
                "fullName": f"{parent['fullName']}/{name}" if parent else name,
                "path": f"{parent['path'] if parent else ''}/job/{quote(name, safe='')}"}
        item |= {"jobs": []} if folder_class else {"builds": []}
        if parent:
            parent["jobs"].append(item)
        self.get(re.escape(item["path"]) + "/api/json", lambda request: self.describe(item, request.query["tree"]))
        return item

    def describe(self, item, tree):
        if span := re.fullmatch(r"(builds|allBuilds)\[.*\]\{(\d+),(\d+)\}", tree):
            builds = item["builds"][:100] if span[1] == "builds" else item["builds"]
            return {span[1]: builds[int(span[2]):int(span[3])]}
        shown = {key: item[key] for key in ("_class", "name", "fullName")}
        if "jobs" in item:
            return shown | {"jobs": [{key: value for key, value in self.describe(child, tree).items() if key != "jobs"}
                                     for child in item["jobs"]]}
        return shown | {"nextBuildNumber": len(item["builds"]) + 1, "lastBuild": next(iter(item["builds"]), None)}

    def build(self, job, at, result, log="", report=None, actions=({"revision": {"hash": COMMIT}},), **fields):
        number = len(job["builds"]) + 1
        build = {"number": number, "url": f"{self.storage.url}/never", "result": result, "building": False,
                 "timestamp": (at - 60) * 1000, "duration": 60000,
                 "actions": [{}, *actions, {"totalCount": 1} if report else {}]} | fields
        job["builds"] = sorted([build, *job["builds"]], key=lambda build: -build["timestamp"])
        self.get(re.escape(f"{job['path']}/{number}/consoleText"), f"{log}Finished: {result}\n")
        if report:
            self.get(re.escape(f"{job['path']}/{number}/testReport/api/json"), report)
        return build

    def matrix(self, job, at, result, configurations, report=None):
        """configurations has the result and the log of each. One whose result is None was left out of this build."""
        build = self.build(job, at, result, "Triggering each\n", report, _class="hudson.matrix.MatrixBuild")
        runs = []
        for name, (outcome, log) in configurations.items():
            number = build["number"] - (outcome is None)
            runs.append({"_class": "hudson.matrix.MatrixRun", "actions": [{}], "number": number,
                         "result": outcome or "FAILURE", "url": f"{self.storage.url}/job/x/{name}/{number}/"})
            self.get(re.escape(f"{job['path']}/{name}/{number}/consoleText"), f"{log}Finished: {outcome}\n")
        self.get(re.escape(f"{job['path']}/{build['number']}/api/json"), {"runs": runs})

    def fail(self, text, at):
        return self.build(self.main, at, "FAILURE", text)
