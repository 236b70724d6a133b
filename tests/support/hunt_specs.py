"""What the fleet would run for a failure, without running it."""

import json
from xml.sax.saxutils import quoteattr


def failed_case(name):
    """A result file with one failure, of a test whose name heisen reads as given."""
    return f'<testsuite><testcase name={quoteattr(name)}><failure message="it broke"/></testcase></testsuite>'


def hunt_spec(heisen, config, name, *origin):
    """The platform and the spec of a hunt for a failure of the named test."""
    cluster = heisen.ingest(failed_case(name), "--config", config, *origin)
    hunt = heisen.json("hunt", "--config", config, "--detach", cluster)
    ((platform, spec),) = heisen.sql("SELECT platform, spec FROM hunts WHERE id = ?", hunt["id"])
    return platform, json.loads(spec)
