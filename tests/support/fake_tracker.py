"""One repository's issues as GitHub or Gitea serve them, and a project that files there."""

import json
import time
from datetime import datetime, timezone
from urllib.parse import unquote

from support.fake_service import FakeService, Reply

TOKEN = "a-token-for-the-tracker"


def stamp(seconds=None):
    return datetime.fromtimestamp(seconds or time.time(), timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def assertion(name):
    """A log with one failure, whose signature depends on name."""
    return f"suite: src/{name}.c:41: {name}_pop: Assertion `{name}->size > 0' failed.\n"


class FakeTracker(FakeService):
    """Pages hold two items. Numbers in `unlisted` are missing from lists, as on a server that lags."""

    def __init__(self, kind="github"):
        super().__init__()
        self.kind, self.issues, self.comments, self.originals = kind, {}, {}, {}
        self.closers, self.authors = {}, {}
        self.labels, self.unlisted, self.users = [], set(), {"ada", "ben"}
        self.may_label = True
        self.permissions, self.commit_authors = {"ada": "admin", "ben": "write"}, {}
        self.repository = f"/api/{'v3' if kind == 'github' else 'v1'}/repos/acme/widget"
        self.path = self.repository + "/issues"
        self.settings = {"kind": kind, "url": self.url, "repository": "acme/widget", "token_env": "TRACKER_TOKEN",
                         "pace": 0}
        for method, path, handler in [
            ("GET", "/issues", self._list), ("POST", "/issues", self._create), ("GET", r"/issues/(\d+)", self._read),
            ("PATCH", r"/issues/(\d+)", self._edit), ("GET", r"/issues/(\d+)/comments", self._list_comments),
            ("POST", r"/issues/(\d+)/comments", self._comment), ("POST", "/labels", self._create_label),
            ("PATCH", r"/issues/comments/(\d+)(\d{3})", self._edit_comment),
            ("GET", "/labels", lambda request: self.page(request, self.labels, most=2).body),
            ("POST", r"/issues/(\d+)/labels", self._add_labels), ("POST", r"/issues/(\d+)/assignees", self._assign),
            ("GET", "/collaborators/[^/]+/permission", self._permission), ("GET", "/commits", self._list_commits),
            ("DELETE", r"/issues/(\d+)/labels/.+", self._remove_label),
        ]:
            self.route(method, self.repository + path, self._authorised(handler))
        self.route("POST", "/api/graphql", self._authorised(self._graphql))

    def add(self, title="By a person", body="", labels=(), **fields):
        number = max(self.issues, default=0) + 1
        self.issues[number] = {"id": 5_000_000_000 + number, "number": number, "created_at": stamp(), "comments": 0,
                               "html_url": f"{self.url}/acme/widget/issues/{number}", "closed_at": None}
        self.issues[number] |= {} if self.kind == "github" else {"pull_request": None}
        self.comments[number] = []
        self.edit(number, **{"title": title, "body": body, "labels": labels, "state": "open"} | fields)
        return number

    def edit(self, number, **fields):
        if "labels" in fields:
            fields["labels"] = [{"name": name} for name in fields["labels"]]
        if "state" in fields:
            fields["closed_at"] = stamp() if fields["state"] == "closed" else None
            fields["closed_by"] = fields["closed_at"] and {"login": "ada"}
        self.issues[number] |= fields | {"updated_at": stamp()}

    def comment(self, number, text, by="ada", association="CONTRIBUTOR"):
        self.comments[number].append(text)
        self.authors[number, text] = {"user": {"login": by}, "author_association": association, "updated_at": stamp(),
                                      "created_at": stamp()}
        self.edit(number, comments=len(self.comments[number]))

    def writes(self):
        return self.seen("POST|PATCH|DELETE", self.repository + "/.*")

    def _authorised(self, handler):
        expected = f"{'Bearer' if self.kind == 'github' else 'token'} {TOKEN}"

        def answer(request, *numbers):
            if request.headers["Authorization"] != expected:
                return Reply(401, {"message": "Bad credentials"})
            if numbers and int(numbers[0]) not in self.issues:
                return Reply(410 if self.kind == "github" else 404, {"message": "This issue was deleted"})
            return handler(request, *map(int, numbers))
        return answer

    def _list(self, request):
        query, label = request.query, {"name": request.query.get("labels")}
        found = [issue for issue in self.issues.values()
                 if issue["number"] not in self.unlisted and query.get("state", "open") in ("all", issue["state"])
                 and issue["updated_at"] >= query.get("since", "")
                 and ("labels" not in query or label in issue["labels"])]
        order = "updated_at" if query.get("sort") == "updated" else "number"
        return self.page(request, sorted(found, key=lambda issue: issue[order], reverse=True), most=2)

    def _create(self, request):
        fields = request.json
        if not set(fields.get("assignees", [])) <= self.users:
            return Reply(422, {"message": "Validation Failed", "errors": [{"field": "assignees", "code": "invalid"}]})
        if len(fields["title"]) > 255 or len(fields["body"]) > 65536:
            return Reply(422, {"message": "Validation Failed", "errors": [{"field": "body", "code": "custom"}]})
        if not self.may_label:
            fields["labels"] = []
        if self.kind != "github":
            fields["labels"] = [self.labels[number - 1]["name"] for number in fields["labels"]]
        return Reply(201, self.issues[self.add(**fields)])

    def _create_label(self, request):
        self.labels.append({"id": len(self.labels) + 1, "name": request.json["name"]})
        return Reply(201, self.labels[-1])

    def label_names(self, number):
        return [label["name"] for label in self.issues[number]["labels"]]

    def _label_name(self, label):
        return label if self.kind == "github" else self.labels[int(label) - 1]["name"]

    def _add_labels(self, request, number):
        self.edit(number, labels=self.label_names(number) + list(map(self._label_name, request.json["labels"])))
        return self.issues[number]["labels"]

    def _remove_label(self, request, number):
        gone = self._label_name(unquote(request.path.rpartition("/")[2]))
        self.edit(number, labels=[name for name in self.label_names(number) if name != gone])
        return self.issues[number]["labels"]

    def _assign(self, request, number):
        logins = [login for login in request.json["assignees"] if login in self.users]
        self.edit(number, assignees=self.issues[number].get("assignees", []) + logins)
        return Reply(201, self.issues[number])

    def _permission(self, request):
        return {"permission": self.permissions.get(request.path.split("/")[-2], "read")}

    def _list_commits(self, request):
        login = self.commit_authors.get(request.query["sha"])
        return [{"sha": request.query["sha"], "author": login and {"login": login}}]

    def _read(self, request, number):
        return self.issues[number]

    def _edit(self, request, number):
        self.edit(number, **request.json)
        return Reply(200 if self.kind == "github" else 201, self.issues[number])

    def _list_comments(self, request, number):
        comments = [{"id": number * 1000 + index, "body": text} | self.authors[number, text]
                    for index, text in enumerate(self.comments[number])]
        return self.page(request, comments, most=2)

    def _edit_comment(self, request, number, index):
        index, text = int(index), request.json["body"]
        self.authors[number, text] = self.authors[number, self.comments[number][index]]
        self.comments[number][index] = text
        return Reply(200, {"body": text})

    def _comment(self, request, number):
        if self.issues[number].get("locked"):
            return Reply(403, {"message": "Unable to create comment because issue is locked."})
        self.comment(number, request.json["body"])
        return Reply(201, {"body": request.json["body"]})

    def _graphql(self, request):
        number, home = request.json["variables"]["number"], {"repository": {"id": "R_1"}}
        if "duplicateOf" in request.json["query"]:
            issue = home | {"duplicateOf": self.originals.get(number) and home | {"number": self.originals[number]}}
        else:
            issue = {"timelineItems": {"nodes": [{"closer": self.closers.get(number)}]}}
        return {"data": {"repository": {"issue": issue}}}


class Bot:
    """The project "default", with rounds of triage run by hand."""

    def __init__(self, heisen, tracker):
        self.heisen, self.tracker, self.runs = heisen, tracker, 0
        heisen.env |= {"TRACKER_TOKEN": TOKEN, "HEISEN_CONFIG": str(heisen.home / "heisen.yaml")}
        self.configure()

    def configure(self, project=None, tracker=None, **triage):
        triage = {"tracker": self.tracker.settings | (tracker or {}), "threshold": 1, "automatic": False} | triage
        self.config = {"projects": {"default": (project or {}) | {"triage": triage}}}
        (self.heisen.home / "heisen.yaml").write_text(json.dumps(self.config))

    def fail(self, text, *arguments):
        """The cluster of a failure in a new run."""
        self.runs += 1
        return self.heisen.ingest(text, "--run", self.runs, *arguments)

    def round(self, *arguments, status=0):
        """The actions that were taken."""
        self.reply = self.heisen.json("triage", *arguments, status=status)
        return [post["action"] for post in self.reply["posts"]]

    def let_time_pass(self, seconds=1000):
        self.heisen.sql("UPDATE trackers SET not_before_ms = not_before_ms - 1000 * ?", seconds)
        self.heisen.sql("UPDATE issues SET sent_at = sent_at - ?1, created_at = created_at - ?1", seconds)
        self.heisen.sql("UPDATE issue_news SET sent_at = sent_at - ?", seconds)

    def events(self):
        return [kind for (kind,) in self.heisen.sql("SELECT kind FROM events ORDER BY id")]

    def clusters(self):
        return {cluster["id"] for cluster in self.heisen.json("list")["clusters"]}
