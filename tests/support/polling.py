"""A project whose one source is a fake CI service, and failures for that to serve."""

import json
from xml.sax.saxutils import escape

from support.fake_ci import TOKEN_ENV

STACK = ("java.lang.IllegalStateException: cache is closed\n\tat com.acme.Cache.get(Cache.java:41)\n"
         "\tat com.acme.CacheTest.evicts(CacheTest.java:17)\n")
MAVEN_LOG = ("[INFO] Running com.acme.CacheTest\n"
             "[ERROR] com.acme.CacheTest.evicts -- Time elapsed: 0.01 s <<< ERROR!\n" + STACK + "\n[INFO] Results:\n")
PASSING_JUNIT = '<testsuite><testcase classname="com.acme.CacheTest" name="evicts"/></testsuite>'
FAILING_JUNIT = ('<testsuite><testcase classname="com.acme.CacheTest" name="loads"/>'
                 '<testcase classname="com.acme.CacheTest" name="evicts">'
                 f'<error type="java.lang.IllegalStateException" message="cache is closed">{escape(STACK)}</error>'
                 '</testcase></testsuite>')


def crash(condition="size"):
    return f"app: src/pool.c:88: pool_take: Assertion `{condition} > 0' failed.\n"


class Polled:
    def __init__(self, heisen, service, project=None, **settings):
        self.heisen, self.service = heisen, service
        source = service.settings | {"interval": "1h"} | settings
        self.config = {"projects": {"app": (project or {}) | {"sources": {service.kind: [source]}}}}
        self.path = heisen.home / "sources.yaml"
        self.path.write_text(json.dumps(self.config))

    def command(self, *arguments, status=0):
        """The source, as `heisen sources` shows it afterwards."""
        (source,) = self.heisen.json("sources", "--config", self.path, *arguments, env=TOKEN_ENV,
                                     status=status)["sources"]
        return source

    def poll(self, status=0):
        return self.command("poll", status=status)

    def serve(self):
        return self.heisen.serve(self.config, env=TOKEN_ENV)

    def pass_time(self, seconds):
        """Moves all that the source remembers into the past."""
        columns = ("configured_at", "since", "listed_at", "swept_at", "deep_swept_at", "due_at")
        self.heisen.sql(f"UPDATE sources SET {', '.join(f'{name} = {name} - {seconds}' for name in columns)},"
                        " backoffs = '[]'")

    def failures(self, columns="r.run"):
        """Columns of each failure f, its report r, its signature s and its test t; sorted."""
        rows = self.heisen.sql(f"SELECT {columns} FROM failures f JOIN reports r ON r.id = f.report_id"
                               " JOIN signatures s ON s.id = f.signature_id LEFT JOIN tests t ON t.id = f.test_id")
        return sorted((row if len(row) > 1 else row[0] for row in rows), key=repr)

    def tally(self, test):
        """Its passes and its failures."""
        return self.heisen.sql("SELECT sum(passed), sum(failed) FROM test_results JOIN tests t ON t.id = test_id"
                               " WHERE t.name = ?", test)[0]
