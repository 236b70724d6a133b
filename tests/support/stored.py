"""Keeps small databases in the format of today's build, for later builds to open. Needs the sqlite3 program.

    PYTHONPATH=tests python3 -m support.stored
"""

import json
import re
import socket
import subprocess
import tempfile
from pathlib import Path

from support.fake_tracker import Bot, FakeTracker
from support.planted import FAILURE, OTHER_FAILURE, Planted, write_history
from support.programs import ROOT, Heisen, wait_for

FOLDER = ROOT / "tests" / "e2e" / "stored"
RESULTS = ('<testsuite><testcase classname="socket" name="opens"/><testcase classname="socket" name="accepts">'
           f'<failure><![CDATA[{OTHER_FAILURE}]]></failure></testcase></testsuite>')
RESULTS_ORIGIN = ("--run", "7", "--job", "tests", "--arch", "arm64", "--backfill")
# What stands in the stored files for the home, and for the tracker's host and port.
HOME, TRACKER = "/srv/heisen", "tracker.example"
BUSY_CULPRIT = 5
BUSY_TEST = f"""#!/bin/sh
. ./state
while [ -e "$HOLD" ] && [ "$version" != 11 ]; do touch "$HOLD.reached"; sleep 0.05; done
[ "$version" -ge {BUSY_CULPRIT} ] || exit 0
cat >&2 <<'END'
{FAILURE}
END
exit 134
"""


def fill(heisen):
    """A hunted cluster, and a muted one from a result file."""
    planted = Planted(heisen.home / "planted", commits=8)
    daemon = heisen.serve({"projects": {"default": planted.project}})
    daemon.worker("one")
    daemon.wait_for_hunts(daemon.report(FAILURE, commit=planted.bad, branch="main"))
    heisen.run("mute", heisen.ingest(RESULTS, *RESULTS_ORIGIN))


def busy_project(heisen, tracker):
    """Its bot, and its commits, which are the same wherever they are made."""
    path = heisen.home / "busy"
    commits = write_history(path, [{"state": f"version={index}\n", "test.sh": BUSY_TEST} for index in range(12)])
    bot = Bot(heisen, tracker)
    bot.configure({"repository": str(path), "branches": ["main"], "test": "./test.sh", "hunts": {"measure_runs": 5}})
    return bot, commits


def fill_busy(heisen, tracker):
    """A cluster with an issue, whose daemon is killed while a worker holds a job of its bisection."""
    bot, commits = busy_project(heisen, tracker)
    hold = heisen.home / "hold"
    hold.touch()
    heisen.env["HOLD"] = str(hold)
    daemon = heisen.serve(bot.config | {"lease": "1s"})
    daemon.report(FAILURE, commit=commits[-1], branch="main", run=1)
    assert bot.round() == ["file"]
    worker = daemon.worker("one")
    wait_for(hold.with_suffix(".reached").exists)
    daemon.process.kill()
    worker.kill()


def dump(heisen):
    marks = "".join(f"PRAGMA {name} = {heisen.sql(f'PRAGMA {name}')[0][0]};\n"
                    for name in ("auto_vacuum", "application_id", "user_version"))
    text = subprocess.run(["sqlite3", heisen.db, ".dump"], check=True, capture_output=True, text=True).stdout
    text = re.sub(rf"(['\"]){re.escape(socket.gethostname())}\1", r"\1host\1", text)
    return marks + text.replace(str(heisen.home), HOME)


def made_by(filler, *arguments):
    """The format's number, and the database."""
    with tempfile.TemporaryDirectory() as home:
        heisen = Heisen(Path(home))
        try:
            filler(heisen, *arguments)
        finally:
            heisen.close()
        return heisen.sql("PRAGMA user_version")[0][0], dump(heisen)


def main():
    number, text = made_by(fill)
    (FOLDER / f"format-{number}.sql").write_text(text)
    with FakeTracker() as tracker:
        _, text = made_by(fill_busy, tracker)
        address = tracker.url.removeprefix("http://")
        (FOLDER / f"busy-{number}.sql").write_text(text.replace(address, TRACKER))
        (FOLDER / f"busy-{number}.json").write_text(json.dumps(tracker.issues[1], indent=1).replace(address, TRACKER))


if __name__ == "__main__":
    main()
