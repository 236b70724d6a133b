"""Keeps a small database in the format of today's build, for later builds to open. Needs the sqlite3 program.

    PYTHONPATH=tests python3 -m support.stored
"""

import socket
import subprocess
import tempfile
from pathlib import Path

from support.planted import FAILURE, OTHER_FAILURE, Planted
from support.programs import ROOT, Heisen

FOLDER = ROOT / "tests" / "e2e" / "stored"
RESULTS = ('<testsuite><testcase classname="socket" name="opens"/><testcase classname="socket" name="accepts">'
           f'<failure><![CDATA[{OTHER_FAILURE}]]></failure></testcase></testsuite>')
RESULTS_ORIGIN = ("--run", "7", "--job", "tests", "--arch", "arm64", "--backfill")


def fill(heisen):
    """A hunted cluster, and a muted one from a result file."""
    planted = Planted(heisen.home / "planted", commits=8)
    daemon = heisen.serve({"projects": {"default": planted.project}})
    daemon.worker("one")
    daemon.wait_for_hunts(daemon.report(FAILURE, commit=planted.bad, branch="main"))
    heisen.run("mute", heisen.ingest(RESULTS, *RESULTS_ORIGIN))


def dump(heisen):
    marks = "".join(f"PRAGMA {name} = {heisen.sql(f'PRAGMA {name}')[0][0]};\n"
                    for name in ("auto_vacuum", "application_id", "user_version"))
    text = subprocess.run(["sqlite3", heisen.db, ".dump"], check=True, capture_output=True, text=True).stdout
    return marks + text.replace(str(heisen.home), "/srv/heisen").replace(f"'{socket.gethostname()}'", "'host'")


def main():
    with tempfile.TemporaryDirectory() as home:
        heisen = Heisen(Path(home))
        try:
            fill(heisen)
        finally:
            heisen.close()
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / f"format-{heisen.sql('PRAGMA user_version')[0][0]}.sql").write_text(dump(heisen))


if __name__ == "__main__":
    main()
