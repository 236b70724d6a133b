"""A scriptable HTTP server on loopback that stands in for an outside service.

    with FakeService() as service:
        service.route("GET", r"/repos/a/b/issues/(\\d+)", lambda request, number: {"number": int(number)})
        service.fault("GET", r"/repos/.*", Reply(429, headers={"Retry-After": "1"}), times=2)

An answer is a Reply, DROP, any other value as the body of a 200, or a function of the request and the pattern's groups
that gives one of those. Patterns match the whole path, as sent. Handlers run one at a time.
"""

import json
import re
import threading
import time
import urllib.parse
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()  # close the connection with no reply


@dataclass
class Reply:
    status: int = 200
    body: object = b""  # bytes, text, or anything else as JSON
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    target: str  # the path and the query, as sent
    path: str
    query: dict
    headers: Message
    body: bytes
    time: float

    @property
    def json(self):
        return json.loads(self.body)


class FakeService:
    def __init__(self):
        self.requests, self.routes, self.faults = [], [], []
        self.lock = threading.RLock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.service = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def route(self, method, pattern, answer):
        """The latest route that matches answers. method is a pattern too."""
        self.routes.insert(0, (method, pattern, answer))

    def fault(self, method, pattern, answer, times=1, applied=False):
        """Answers the next requests that match in this way. If applied, their route runs first, unheard."""
        with self.lock:
            self.faults += [(method, pattern, answer, applied)] * times

    def seen(self, method=".*", pattern=".*"):
        return [request for request in self.requests if _match(request, method, pattern)]

    def page(self, request, items, key=None, most=100):
        """One page of items with its Link header, as GitHub and Gitea give them."""
        size = min(int(request.query.get("per_page", request.query.get("limit", 30))), most)
        number = int(request.query.get("page", 1))
        part, headers = items[(number - 1) * size:number * size], {}
        if number * size < len(items):
            query = urllib.parse.urlencode(request.query | {"page": number + 1})
            headers["Link"] = f'<{self.url}{request.path}?{query}>; rel="next"'
        return Reply(200, {"total_count": len(items), key: part} if key else part, headers)

    def answer(self, request):
        with self.lock:
            self.requests.append(request)
            for index, (method, pattern, answer, applied) in enumerate(self.faults):
                if match := _match(request, method, pattern):
                    del self.faults[index]
                    if applied:
                        self._routed(request)
                    return _evaluate(answer, request, match)
            return self._routed(request)

    def _routed(self, request):
        for method, pattern, answer in self.routes:
            if match := _match(request, method, pattern):
                return _evaluate(answer, request, match)
        return Reply(404, {"message": "Not Found"})


def _match(request, method, pattern):
    return re.fullmatch(method, request.method) and re.fullmatch(pattern, request.path)


def _evaluate(answer, request, match):
    value = answer(request, *match.groups()) if callable(answer) else answer
    return value if value is DROP or isinstance(value, Reply) else Reply(200, value)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            pass  # tests kill their clients

    def serve(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(urllib.parse.parse_qsl(query))
        request = Request(self.command, self.path, path, query, self.headers, body, time.time())
        reply = self.server.service.answer(request)
        if reply is DROP:
            self.close_connection = True
            return
        content, kind = reply.body, "text/plain"
        if not isinstance(content, (bytes, str)):
            content, kind = json.dumps(content), "application/json"
        content = content.encode() if isinstance(content, str) else content
        self.send_response_only(reply.status)
        usual = {"Date": self.date_time_string(), "Content-Type": kind, "Content-Length": len(content)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *arguments):
        pass
