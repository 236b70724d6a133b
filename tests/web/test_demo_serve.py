"""scripts/demo --serve, less its build."""

import re
import signal
import sys

from support.programs import ROOT


def test_the_demo_serves_its_history_until_it_is_interrupted(heisen, browser, tmp_path):
    demo = heisen.start(sys.executable, "-B", ROOT / "scripts/demo.d/demo.py", "--serve", env={"TMPDIR": str(tmp_path)})
    browser.open(demo.wait_for_output(r"Open (\S+)\n")[1])
    assert re.search(r"named it\.\nThe test fails .* a thread is held .*:\n\n +src/cache\.c:\d+  \S", demo.output())
    browser.click("card_is_marked")
    browser.wait_for_text("made-up", ".heading")
    browser.find("canvas")
    browser.click("Nightly")
    browser.wait_for_text("Night 1 of made-up")
    demo.stop(signal.SIGINT)
    assert "Traceback" not in demo.output()
    assert not list(tmp_path.glob("heisen-demo-*"))
